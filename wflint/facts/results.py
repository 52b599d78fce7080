"""Look-ups of one node's result by another."""

from typing import Literal, NamedTuple

from wflint.facts import Where
from wflint.findings import Location


class EarlyLookup(NamedTuple):
    """A `ctx.result(...)` names a node that has not finished. Names are quoted for a message."""

    where: Where
    target: str
    relation: Literal["sibling", "later"]
    reader: str
    placed_at: Location
    """The call that puts the reader beside its target, or before it."""
    is_readable_elsewhere: bool
    """The workflow uses the same callback again, where it does find the result."""
