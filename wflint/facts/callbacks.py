"""The functions that wfengine computes again on every resume."""

from typing import NamedTuple

from wflint.facts import Where
from wflint.findings import Location


class Impurity(NamedTuple):
    """A callback gives an awaitable, or a value that may be another the next time."""

    where: Where
    cause: str
    """One of "async", "clock" and "chance"."""
    code: str
    """What stands at `where`, for a message."""
    option: str
    node: str
    """The name of the step or construct that has the callback; empty if it is not known."""
    given_at: Location
