"""What was not understood."""

from typing import NamedTuple

from wflint.facts import Where
from wflint.findings import Location


class NotFollowed(NamedTuple):
    """A part of a workflow that is not known under any condition."""

    where: Where
    part: str
    reason: str
    source: Location
    """Where the unknown value comes from."""


class UnreadableFile(NamedTuple):
    where: Where
    reason: str
