"""What the linter hands to every door: the command line, flake8 and the editor."""

from pathlib import Path
from typing import NamedTuple


class Location(NamedTuple):
    """A span of a file. Lines and columns count code points from 1; the end is exclusive."""

    path: Path
    line: int
    column: int
    end_line: int
    end_column: int


class Related(NamedTuple):
    """Another place that takes part in a finding, and the part that it plays."""

    location: Location
    label: str


class Edit(NamedTuple):
    """Text that replaces a span."""

    location: Location
    text: str


class Fix(NamedTuple):
    """A way out of a fault. It changes what the workflow does, so a person must choose it."""

    title: str
    edits: tuple[Edit, ...]


class Finding(NamedTuple):
    """One fault. Its name, severity and help come from the rule with its code."""

    location: Location
    code: str
    message: str
    label: str = ""
    related: tuple[Related, ...] = ()
    notes: tuple[str, ...] = ()
    fixes: tuple[Fix, ...] = ()
