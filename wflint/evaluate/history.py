"""What may have happened on the way to a point, in order."""

import itertools
from collections.abc import Hashable, Sequence
from typing import Any

from wflint.evaluate.heap import Cell, Heap
from wflint.evaluate.values import MISSING, Object, Test, Unknown, Value

_LATEST = "latest"
_order = itertools.count()


class Moment(Object):
    """Something that happened, or just a meeting of ways through the code."""

    __slots__ = ("answers", "exits", "happening", "order", "previous")

    def __init__(self, happening: object, previous: Sequence[Value]) -> None:
        self.happening = happening
        self.previous = [each for each in previous if isinstance(each, Moment)]
        self.order = next(_order)
        self.exits: Sequence[tuple[Sequence[Any], int]] = ()
        """The early exits that were not taken on the way here: the first so many of each list."""
        self.answers: Sequence[tuple[Test, bool]] = ()
        """The sides of the branches that it stands in."""

    def earlier(self) -> list["Moment"]:
        """All that some way to this moment went through, oldest first."""
        found, seen = list(self.previous), set(self.previous)
        for moment in found:
            found += [each for each in moment.previous if each not in seen]
            seen.update(moment.previous)
        return sorted((each for each in seen if each.happening), key=lambda each: each.order)


class History(Cell):
    """It lives in the heap, so a way that has returned or raised leaves nothing in it."""

    __slots__ = ("moments",)
    is_bookkeeping = True

    def __init__(self) -> None:
        super().__init__()
        self.moments: list[Moment] = []
        """Those of every way."""

    def add(self, heap: Heap, happening: object) -> Moment:
        moment = Moment(happening, [self.slots.get(_LATEST, MISSING)])
        heap.write(self, _LATEST, moment)
        self.moments.append(moment)
        return moment

    def merged(self, key: Hashable, values: Sequence[Value], cause: Unknown) -> Value:
        return Moment(None, values)
