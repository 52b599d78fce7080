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
    is_shared: bool = False
    """Other roots may get to the same place, and it is enough that one of them follows it."""
    needs_a_pause: bool = False
    """It cannot matter in a project where nothing pauses or resumes."""


class Followed(NamedTuple):
    """A root knows the part that has this name in a `NotFollowed` of the same place."""

    where: Where
    part: str


class UnreadableFile(NamedTuple):
    where: Where
    reason: str
