"""Moves old facts to where their lines are after an edit."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from wflint.facts import Fact
from wflint.findings import Location


class _Changed(Exception):
    """A fact rests on a line that was edited."""


class Shift(NamedTuple):
    """One stretch of lines was replaced. They are counted from 1, in the old text."""

    last_before: int
    first_after: int
    by: int

    @classmethod
    def between(cls, old: Sequence[str], new: Sequence[str]) -> "Shift":
        before = _same_at_first(old, new)
        after = _same_at_first(old[before:][::-1], new[before:][::-1])
        return cls(before, len(old) - after + 1, len(new) - len(old))

    def line(self, old: int) -> int:
        if self.last_before < old < self.first_after:
            raise _Changed
        return old if old <= self.last_before else old + self.by


def _same_at_first(some: Sequence[str], others: Sequence[str]) -> int:
    differing = (n for n, pair in enumerate(zip(some, others, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(some), len(others)))


def moved(facts: Iterable[Fact], shifts: Mapping[Path, Shift]) -> Iterator[Fact]:
    """Without those that have a place on an edited line."""
    known: dict[int, Any] = {}

    def move(value: Any) -> Any:
        if not isinstance(value, tuple | frozenset):
            return value
        if id(value) not in known:
            if type(value) is not Location:
                known[id(value)] = getattr(value, "_make", type(value))(map(move, value))
            elif shift := shifts.get(value.path):
                line, end_line = shift.line(value.line), shift.line(value.end_line)
                known[id(value)] = value._replace(line=line, end_line=end_line)
        return known.get(id(value), value)

    for fact in facts:
        with contextlib.suppress(_Changed):
            yield move(fact)
