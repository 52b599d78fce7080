"""Mutable state, with a trail of every write, so that ways through the code can be merged."""

import contextlib
import enum
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeAlias

from wflint.evaluate.values import MISSING, Choice, Object, Unknown, Value, join

BEGINNING = -(2**62)
"""When a cell was born that is older than any root."""


class Era(enum.IntEnum):
    """A stretch of the clock.

    Imports and start-up code are run when a root first needs them, but really came before it.
    """

    DEFINITION = -(2**61)
    """A postponed one may be run in a branch of its own module, and must be older than that."""
    IMPORT = -(2**60)
    START_UP = 0
    CALL = 2**40


_CLOCKS = {each: itertools.count(each) for each in Era}
_clock = ContextVar("clock", default=_CLOCKS[Era.CALL])


@contextlib.contextmanager
def no_later_than(era: Era) -> Iterator[None]:
    """Dates the cells that are made meanwhile."""
    token = _clock.set(min(_CLOCKS[era], _clock.get(), key=next))  # The one that is behind.
    try:
        yield
    finally:
        _clock.reset(token)


Slot: TypeAlias = "tuple[Cell, Hashable]"


class Cell(Object):
    """Something that can change. Its `slots` are written through the heap alone."""

    __slots__ = ("born", "slots")
    is_bookkeeping = False
    """It is the evaluator's own, and no part of the program's state."""

    def __init__(self, slots: dict[Any, Value] | None = None) -> None:
        self.slots = {} if slots is None else slots
        self.born = next(_clock.get())

    def merged(self, key: Hashable, values: Sequence[Value], cause: Unknown) -> Value:
        """What a slot holds after ways through the code that left it differently."""
        return join(values, cause, key)

    def repeat(self, heap: "Heap", key: Hashable, before: Value, cause: Unknown) -> None:
        """Allows for a change to have been made any number of times."""
        heap.write(
            self, key, self.merged(key, (before, self.slots.get(key, MISSING)), cause.as_lost())
        )

    def restore_order(self) -> None:
        """Puts slots that were removed and have come back in their old places, if that matters."""


class Mark(NamedTuple):
    position: int
    time: int


class State(NamedTuple):
    """Where one way through the code ended up, as its changes since a mark."""

    changes: dict[Slot, Value]
    time: int


def lasting_cell(memo: dict[Hashable, Any], key: Hashable, kind: type[Cell] = Cell) -> Cell:
    """The one that `memo` keeps under `key`. It is made on first use, yet older than any root."""
    if key not in memo:
        memo[key] = kind()
        memo[key].born = BEGINNING
    cell: Cell = memo[key]
    return cell


class Heap:
    def __init__(self) -> None:
        self._trail: list[tuple[Slot, Value]] = []
        self._written: set[Slot] = set()
        self._entries_read = 0

    def write(self, cell: Cell, key: Hashable, value: Value) -> None:
        slot = cell, key
        self._trail.append((slot, cell.slots.get(key, MISSING)))
        self._written.add(slot)
        _store(cell, key, value)

    def mark(self) -> Mark:
        return Mark(len(self._trail), next(_clock.get()))

    def state_since(self, mark: Mark) -> State:
        changes = {slot: slot[0].slots.get(slot[1], MISSING) for slot in self._before(mark)}
        return State(changes, next(_clock.get()))

    def roll_back(self, mark: Mark) -> None:
        """Cells made since the mark keep their content: only what made them can refer to them."""
        if len(self._trail) <= mark.position:
            return
        before = self._before(mark)
        for (cell, key), value in before.items():
            if cell.born < mark.time:
                _store(cell, key, value)
        del self._trail[mark.position :]
        _restore_order(before)

    def merge(
        self,
        mark: Mark,
        states: Sequence[State],
        cause: Unknown,
        narrow: Callable[[Choice, State], Value] = lambda choice, state: choice,
        seen_in: Mapping[Cell, Sequence[State]] = {},
    ) -> list[Value]:
        """Makes the heap stand for any one of `states`. Returns the values that it has joined.

        `narrow` gives what is left of a choice in one state. A cell that can be seen in only
        some of the states has those in `seen_in`.
        """
        before, joined = self._before(mark), []
        for slot in dict.fromkeys(itertools.chain(before, *[state.changes for state in states])):
            cell, key = slot
            current = cell.slots.get(key, MISSING)
            original = before.get(slot, current)
            its = seen_in.get(cell, states)
            values = [changes.get(slot, original) for changes, time in its if cell.born < time]
            value = values[0] if values else current
            for other in values:
                if other is not value:
                    ways = (each for each in its if cell.born < each.time)
                    values = [
                        narrow(each, way) if type(each) is Choice else each
                        for each, way in zip(values, ways, strict=True)
                    ]
                    joined.append(value := cell.merged(key, values, cause))
                    break
            if value is not current:
                self.write(cell, key, value)
        self._entries_read += len(before) * len(states)
        _restore_order(before)
        return joined

    def repeat(self, mark: Mark, cause: Unknown) -> None:
        """Allows for all that happened since the mark to have happened any number of times."""
        for (cell, key), before in self._before(mark).items():
            if cell.born < mark.time:
                cell.repeat(self, key, before, cause)

    def compact(self, mark: Mark, time: float = math.inf) -> None:
        """Forgets the steps since a mark that no earlier mark can need.

        It keeps the first write to each slot that has changed, in the cells born before `time`.
        """
        self._trail[mark.position :] = [
            (slot, value)
            for slot, value in _first_values(self._trail[mark.position :]).items()
            if slot[0].born < time and slot[0].slots.get(slot[1], MISSING) is not value
        ]

    def blur(self, mark: Mark, cause: Unknown) -> None:
        """Allows for each change since the mark not to have happened."""
        self.merge(mark, [self.state_since(mark), State({}, mark.time)], cause)

    def blur_older(self, mark: Mark, cause: Unknown) -> None:
        """As `blur`, for the program's cells that are older than the mark."""
        for (cell, key), before in self._before(mark).items():
            now = cell.slots.get(key, MISSING)
            if cell.born < mark.time and not cell.is_bookkeeping and now is not before:
                self.write(cell, key, cell.merged(key, (now, before), cause))

    def changed_since(self, mark: Mark) -> set[Cell]:
        """The cells older than the mark that have been written since."""
        cells = {cell for cell, _ in self._before(mark)}
        return {cell for cell in cells if cell.born < mark.time and not cell.is_bookkeeping}

    def written_to_older(self, time: int, kinds: tuple[type[Cell], ...] = (Cell,)) -> list[Value]:
        """What the slots hold that were written, in the program's cells born before `time`."""
        slots = {(cell, key): None for (cell, key), _ in self._trail if cell.born < time}
        own = (each for each in slots if isinstance(each[0], kinds) and not each[0].is_bookkeeping)
        return [cell.slots.get(key) for cell, key in own]

    def has_written(self, cell: Cell, key: Hashable) -> bool:
        return (cell, key) in self._written

    def take_entries_read(self) -> int:
        """The work done since this was last asked."""
        count, self._entries_read = self._entries_read, 0
        return count

    def _before(self, mark: Mark) -> dict[Slot, Value]:
        """What each slot written since the mark held at the mark."""
        self._entries_read += len(self._trail) - mark.position
        return _first_values(self._trail[mark.position :])


def _first_values(entries: list[tuple[Slot, Value]]) -> dict[Slot, Value]:
    """In the order of each slot's first entry."""
    values = dict(entries)
    if len(values) < len(entries):
        values.update(reversed(entries))
    return values


def _restore_order(slots: Iterable[Slot]) -> None:
    for cell in {cell for cell, _ in slots}:
        cell.restore_order()


def _store(cell: Cell, key: Hashable, value: Value) -> None:
    if value is MISSING:
        cell.slots.pop(key, None)
    else:
        cell.slots[key] = value
