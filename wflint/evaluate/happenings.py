"""What the evaluator itself puts in the history: all that code does to the world outside it."""

from typing import NamedTuple

from wflint.effects import NO_EFFECT, Effect
from wflint.evaluate.arguments import Call
from wflint.evaluate.heap import Cell
from wflint.evaluate.places import Enclosure, Place
from wflint.evaluate.sources import Source
from wflint.evaluate.values import Unknown


class OutsideCall(NamedTuple):
    """A call into code that is not the project's, or that was not followed."""

    place: Place
    enclosures: tuple[Enclosure, ...]
    name: str
    """The callee's qualified name, as far as it is known."""
    call: Call
    result: Unknown
    effect: Effect = NO_EFFECT
    """As far as its name tells."""
    reading: Source | None = None
    """Stands for the result, if that may be another the next time."""
    holds_the_loop: bool = False
    """It is made by a coroutine, so nothing else of its event loop runs meanwhile."""
    labels: tuple[str, ...] = ()
    """The kinds of the messages that it is given."""


class Growth(NamedTuple):
    """A list or a counter grows that is older than the running function."""

    place: Place
    enclosures: tuple[Enclosure, ...]
    call: Call
    cell: Cell
    outlives_root: bool
