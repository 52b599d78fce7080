"""What the evaluator itself puts in the history: all that code does to the world outside it."""

from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.heap import Cell
from wflint.evaluate.places import Enclosure, Place
from wflint.evaluate.values import Unknown


class OutsideCall(NamedTuple):
    """A call into code that is not the project's, or that was not followed."""

    place: Place
    enclosures: tuple[Enclosure, ...]
    name: str
    """The callee's qualified name, as far as it is known."""
    call: Call
    result: Unknown


class Growth(NamedTuple):
    """A list or a counter grows that is older than the running function."""

    place: Place
    enclosures: tuple[Enclosure, ...]
    call: Call
    cell: Cell
    outlives_root: bool
