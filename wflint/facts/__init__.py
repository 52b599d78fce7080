"""What evaluation found, as immutable plain data. Rules read nothing else.

A fact is a named tuple whose first field is `where`. It holds only constants, paths, tuples,
frozensets and other named tuples, so that it can be compared, cached and sent between processes.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from wflint.findings import Location


class Condition(NamedTuple):
    """Something that source leaves open, and that was taken to hold."""

    words: str
    opposite: str
    """The words for its other side; empty if it has several."""
    at: Location


class Where(NamedTuple):
    """A place, and how an evaluation got there."""

    at: Location
    callers: tuple[Location, ...]
    """Innermost last."""
    origin: Path
    """The file whose roots were being evaluated."""
    condition: Condition | None = None
    is_possible: bool = True
    """False if it takes several conditions, which may exclude each other. The fact is dropped."""

    def through(self, outer: "Where") -> "Where":
        """This place, as code reaches it that only puts it in `outer`."""
        return self._replace(callers=(*outer.callers, outer.at, *self.callers))


class Fact(Protocol):
    @property
    def where(self) -> Where: ...


AnyFact = TypeVar("AnyFact", bound=Fact)
Derived = TypeVar("Derived")


class Facts:
    """All the facts of one project."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self._by_kind: defaultdict[type, list[Any]] = defaultdict(list)
        self._derived: dict[object, Any] = {}
        for fact in facts:
            self._by_kind[type(fact)].append(fact)

    def of(self, kind: type[AnyFact]) -> Sequence[AnyFact]:
        return self._by_kind[kind]

    def derived(self, query: Callable[["Facts"], Derived]) -> Derived:
        """The result of a query that several rules share, worked out once."""
        if query not in self._derived:
            self._derived[query] = query(self)
        result: Derived = self._derived[query]
        return result
