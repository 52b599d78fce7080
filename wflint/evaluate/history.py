"""What may have happened on the way to a point, in order."""

import itertools
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from wflint.evaluate.conditions import Known
from wflint.evaluate.heap import Cell, Heap
from wflint.evaluate.values import MISSING, Choice, Object, Test, Unknown, Value

_LATEST = "latest"
_order = itertools.count()


class Moment(Object):
    """Something that happened, or just a point on a way through the code."""

    __slots__ = ("answers", "exits", "happening", "order", "previous")

    def __init__(self, happening: object, previous: Sequence[Value]) -> None:
        self.happening = happening
        self.previous = [each for each in previous if isinstance(each, Moment)]
        self.order = next(_order)
        self.exits: Sequence[tuple[Sequence[Any], int]] = ()
        """The early exits that were not taken on the way here: the first so many of each list."""
        self.answers: Sequence[tuple[Test, bool]] = ()
        """The sides of the branches that it stands in."""

    def earlier(self, known: Known | None = None) -> list["Moment"]:
        """All that some way to this moment went through, oldest first, if `known` allows it."""
        found, seen = [self], set[Moment]()
        for moment in found:
            previous = moment.previous_under(known) if known else moment.previous
            found += [each for each in previous if each not in seen]
            seen.update(previous)
        happened = sorted((each for each in seen if each.happening), key=lambda each: each.order)
        answers = {one for each in happened for one in each.answers}
        excluded = {one for one in answers if known and known.rule_out([one])}
        return [each for each in happened if excluded.isdisjoint(each.answers)]

    def previous_under(self, known: Known) -> Sequence["Moment"]:
        return self.previous


class _Meeting(Moment):
    """Of ways through the code."""

    __slots__ = ("cause", "flags", "ways")

    def __init__(self, ways: Sequence[Value], cause: Unknown) -> None:
        super().__init__(None, ways)
        self.ways = ways
        self.cause = cause
        self.flags: Sequence[Choice] = ()
        """What the same ways left elsewhere, so that a test of it tells which was taken."""

    def previous_under(self, known: Known) -> Sequence[Moment]:
        closed = {way for flag in self.flags for way in known.ways_ruled_out(flag)}
        ways = (each for way, each in enumerate(self.ways) if way not in closed)
        return [each for each in ways if isinstance(each, Moment)]


class History(Cell):
    """It lives in the heap, so a way that has returned or raised leaves nothing in it."""

    __slots__ = ("_next", "moments")
    is_bookkeeping = True

    def __init__(self) -> None:
        super().__init__()
        self.moments: list[Moment] = []
        """Those of every way."""
        self._next: list[object] | None = None

    def next_happening(self) -> Sequence[object]:
        """It is empty until the next moment is added. A moment would keep all before it alive."""
        if self._next is None:
            self._next = []
        return self._next

    def add(self, heap: Heap, happening: object) -> Moment:
        moment = Moment(happening, [self.slots.get(_LATEST, MISSING)])
        heap.write(self, _LATEST, moment)
        self.moments.append(moment)
        if self._next is not None:
            self._next.append(happening)
            self._next = None
        return moment

    def merged(self, key: Hashable, values: Sequence[Value], cause: Unknown) -> Value:
        return _Meeting(values, cause)

    def note_flags(self, values: Iterable[Value], cause: Unknown) -> None:
        """For those that were joined when ways met for this cause."""
        latest = self.slots.get(_LATEST)
        if type(latest) is _Meeting and latest.cause is cause:
            choices = (each for each in values if type(each) is Choice and each.at is cause.at)
            latest.flags = [each for each in choices if len(each.holds) == len(latest.ways)]
