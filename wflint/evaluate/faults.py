"""A fault as one evaluation sees it, before it is given to a file to report."""

from collections.abc import Hashable
from typing import NamedTuple

from wflint.evaluate.paths import Circumstances
from wflint.findings import Fix
from wflint.source.file import Site


class Place(NamedTuple):
    """A point in an evaluation: where it is, the calls that led there and what they assumed."""

    at: Site
    callers: tuple[Site, ...]
    """Innermost last."""
    circumstances: Circumstances


class Fault(NamedTuple):
    code: str
    message: str
    place: Place
    label: str = ""
    related: tuple[tuple[Site, str], ...] = ()
    notes: tuple[str, ...] = ()
    condition: str = ""
    """Under which the fault shows, if it does not always."""
    culprit: Hashable = None
    """With code and site, tells whether two files see the same fault, whatever they name it."""
    fixes: tuple[Fix, ...] = ()
