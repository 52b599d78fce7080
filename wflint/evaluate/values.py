"""What an expression can evaluate to.

Constants and tuples are Python's own. Everything else is an `Object`: a `Model` if its behaviour
is known, and an `Unknown` if it cannot be worked out from source.
"""

import builtins
import enum
from collections.abc import Hashable, Iterable, Iterator, Sequence
from types import EllipsisType, NoneType
from typing import Final, NamedTuple, TypeAlias, final

from wflint.evaluate.sources import NO_SOURCES, Access, Source, Sources, merged
from wflint.source.file import Site


class Object:
    """Any value that is no constant or tuple."""

    __slots__ = ()


@final
class Missing:
    """The absence of a value, as in a slot that is not set. `MISSING` is its one instance."""

    __slots__ = ()


Scalar: TypeAlias = str | int | float | complex | bytes | EllipsisType | None
Constant: TypeAlias = Scalar | enum.Enum
Value: TypeAlias = Constant | tuple["Value", ...] | Object | Missing

MISSING: Final = Missing()
SCALARS = (str, int, float, complex, bytes, NoneType, EllipsisType)

_MAX_STEPS = 12
_MAX_FORKS = 100
_MAX_OBJECTS = 200
_MAX_ALTERNATIVES = 64


class Test(NamedTuple):
    """A question about one unknown value. All tests of one `subject` are one condition."""

    subject: int
    operator: str = "truth"
    operand: Value = None
    """The constants for `in`, or the number for an ordering."""

    @property
    def constants(self) -> tuple[Value, ...]:
        return self.operand if isinstance(self.operand, tuple) else ()


Forks: TypeAlias = frozenset[Test]
NO_FORKS: Forks = frozenset()
_LOST: Forks = frozenset([Test(0, "lost")])


class Slice(Object):
    """Unlike Python's own, it can be hashed, as every other value can."""

    __slots__ = ("bounds",)

    def __init__(self, start: Value, stop: Value, step: Value = None) -> None:
        self.bounds = start, stop, step

    def as_python(self) -> slice | None:
        """None unless each bound is a known integer, or left out."""
        bounds = [each for each in self.bounds if isinstance(each, int | None)]
        return slice(*bounds) if len(bounds) == len(self.bounds) else None


class Unknown(Object):
    """A value that source does not show, and why.

    Two with the same `symbol` are the same value. Deciding the `forks` may make it known.
    It may be, or give access to, any of the values that it `holds`.
    """

    __slots__ = (
        "_objects",
        "access",
        "at",
        "forks",
        "holds",
        "influences",
        "sources",
        "symbol",
        "why",
    )

    def __init__(
        self, at: Site, why: str, symbol: int, forks: Forks = NO_FORKS, holds: Sequence[Value] = ()
    ) -> None:
        self.at = at
        self.why = why
        self.symbol = symbol
        self.forks = forks
        self.holds = holds
        self._objects: tuple[Value, ...] | None = None
        self.access: Access | None = None
        self.sources: Sources = NO_SOURCES
        """What it is surely made from."""
        self.influences: Sources = NO_SOURCES
        """What it may be made from, or chosen by."""

    @property
    def reason(self) -> str:
        excerpt = self.at.excerpt()  # That of a whole module is empty.
        return f"`{excerpt}` {self.why}" if excerpt else f"the code {self.why}"

    @property
    def qualified_name(self) -> str:
        """Such as `httpx.Client().post`. It starts with a dot if only its last steps are known."""
        return str(self.access or "")

    @property
    def is_conditional(self) -> bool:
        """Whether a replay may make it known."""
        return not self.forks <= _LOST

    @property
    def is_lost(self) -> bool:
        return self.forks >= _LOST

    def objects(self) -> "tuple[Value, ...]":
        """The known objects that it holds, through any number of unknown values."""
        if self._objects is None:
            found: dict[int, Value] = {}
            for held in self.holds:
                for each in (
                    held.objects()
                    if isinstance(held, Unknown) and type(held) in _PLAIN
                    else (held,)
                ):
                    if isinstance(each, (Object, tuple)):
                        found[id(each)] = each
            self._objects = tuple(found.values())[-_MAX_OBJECTS:]
        return self._objects

    def inherit(self, values: Iterable[Value]) -> None:
        """Notes, of a new value, that it is made from these."""
        for value in values:
            if not (isinstance(value, Unknown) and value.influences):
                continue
            if not self.influences:
                self.sources, self.influences = value.sources, value.influences
                continue
            if value.sources is not self.sources:
                self.sources = merged(self.sources, value.sources)
            if value.influences is not self.influences:
                self.influences = merged(self.influences, value.influences)

    def derive(self, operation: Hashable, *others: Value) -> "Unknown":
        """The result of a pure operation: doing it again gives the same value."""
        symbol = hash((operation, self.symbol, *map(_fingerprint, others)))
        derived = Unknown(self.at, self.why, symbol, self.forks, self.holds)
        derived.sources, derived.influences = self.sources, self.influences
        if others:
            derived.forks = forks_of((self, *others))
            derived.inherit(others)
        return derived

    def part(self, step: Hashable) -> "Unknown":
        """An attribute or an entry."""
        part = self.derive(step)
        part.access = self.access_to(step)
        return part

    def access_to(self, step: Hashable) -> Access:
        access = self.access
        is_kept = access is not None and len(access.steps) < _MAX_STEPS
        return (access if access and is_kept else Access(None, "")).then(step)

    def as_lost(self) -> "Unknown":
        """A value that the linter lost track of, and that may well be the same in every run.

        It hangs on a test that is never decided, so neither side of a condition on it counts.
        """
        forks = self.forks if self.is_lost else self.forks | _LOST
        lost = Unknown(self.at, self.why, self.symbol, forks, self.holds)
        lost.access, lost.sources, lost.influences = self.access, self.sources, self.influences
        return lost

    def as_gap(self) -> "Gap":
        gap = Gap(self.at, self.why, self.symbol, self.forks, self.holds)
        gap.access, gap.sources, gap.influences = self.access, self.sources, self.influences
        return gap


class Gap(Unknown):
    """In a sequence: any number of unknown items. In a dict: an entry that may not be there."""

    __slots__ = ()


class Choice(Unknown):
    """Exactly one of the values that it `holds`."""

    __slots__ = ("cases", "condition", "may_be_missing", "opened")

    def __init__(
        self, at: Site, why: str, symbol: int, forks: Forks, holds: Sequence[Value]
    ) -> None:
        super().__init__(at, why, symbol, forks, holds)
        self.condition: Unknown | None = None
        """If it is set, there are two, and the first is the one where this is true."""
        self.cases: dict[int, dict[int, Value]] | None = None
        """By symbol, what it and the parts that go with it are in each case."""
        self.opened: tuple[Value, ...] = ()
        """Its `alternatives`, once they have been asked for."""
        self.may_be_missing = any(map(may_be_missing, holds))
        """Kept, since choices share their parts, and a search of those would be exponential."""


class Split(Unknown):
    """Why the two sides of a branch differ."""

    __slots__ = ("condition",)
    condition: Unknown


class Comparison(Unknown):
    """True or False: the answer to `test`, or its opposite."""

    __slots__ = ("negated", "of", "test")

    def __init__(self, of: Unknown, test: Test, negated: bool = False) -> None:
        super().__init__(of.at, of.why, hash((test, negated)), of.forks)
        self.of: Unknown = of.of if isinstance(of, Comparison) else of
        self.test = test
        self.negated = negated
        self.influences = of.influences


class Template(Unknown):
    """A string that is partly known: `literals` with an unknown piece between each two."""

    __slots__ = ("literals", "pieces")

    def __init__(self, literals: tuple[str, ...], pieces: tuple[Unknown, ...]) -> None:
        symbol = hash((literals, *(piece.symbol for piece in pieces)))
        super().__init__(pieces[0].at, pieces[0].why, symbol, forks_of(pieces))
        self.literals = literals
        self.pieces = pieces
        self.inherit(pieces)


class Refined(Unknown):
    """Base for an unknown value of which one more thing is known."""

    __slots__ = ()

    def __init__(self, plain: Unknown) -> None:
        super().__init__(plain.at, plain.why, plain.symbol, plain.forks, plain.holds)
        self.access, self.sources, self.influences = plain.access, plain.sources, plain.influences


class JoinedPath(Refined):
    """The path of a file, with the `segments` that it was put together from."""

    __slots__ = ("segments",)

    def __init__(self, path: Unknown, segments: Sequence[Value]) -> None:
        super().__init__(path)
        self.segments = segments


class Encoded(Refined):
    """The JSON text of a value."""

    __slots__ = ("content",)

    def __init__(self, text: Unknown, content: Value) -> None:
        super().__init__(text)
        self.content = content


class Shared(Unknown):
    """What a variable or a setting holds that the whole process has one of."""

    __slots__ = ("name",)

    def __init__(self, at: Site, why: str, symbol: int, name: str) -> None:
        super().__init__(at, why, symbol)
        self.name = name


class External(Unknown):
    """Something imported from outside the project, known by its qualified name alone."""

    __slots__ = ("name",)

    def __init__(self, at: Site, name: str) -> None:
        super().__init__(at, "comes from outside the project", hash(name))
        self.name = name
        self.access = Access(None, name)

    @property
    def reason(self) -> str:
        module, _, name = self.name.partition(".")
        is_undefined = module == "builtins" and not hasattr(builtins, name.partition(".")[0])
        return f"`{self.at.excerpt()}` is not defined" if is_undefined else super().reason


_PLAIN = frozenset(
    {Choice, Comparison, Encoded, External, Gap, JoinedPath, Shared, Split, Template, Unknown}
)


def forks_of(values: Iterable[Value]) -> Forks:
    forks = NO_FORKS
    for value in values:
        if not isinstance(value, Unknown) or value.forks is forks or value.forks <= forks:
            continue
        if forks <= value.forks:
            forks = value.forks
        elif len(forks) + len(value.forks) <= _MAX_FORKS:
            forks |= value.forks
        else:  # No replay would make a value known that hangs on so many.
            forks = max(forks, value.forks, key=len)
            return forks if forks >= _LOST else forks | _LOST
    return forks


def source_of(value: Value) -> Source | None:
    """The source that a value is, or is a part of."""
    return value.access.source if isinstance(value, Unknown) and value.access else None


def first_gap(items: Iterable[Value]) -> Gap | None:
    for item in items:
        if type(item) is Gap:
            return item
    return None


def may_be_missing(value: Value) -> bool:
    return value is MISSING or (type(value) is Choice and value.may_be_missing)


def is_same(left: Value, right: Value) -> bool:
    """Whether two values are surely interchangeable."""
    if left is right or type(left) is not type(right):
        return left is right
    if isinstance(left, Unknown) and isinstance(right, Unknown):
        return left.symbol == right.symbol
    return isinstance(left, SCALARS) and bool(left == right)


def join(values: Sequence[Value], cause: Unknown, slot: Hashable = None) -> Value:
    """One value for all that several ways through the code leave in one place."""
    first = values[0]
    for value in values:
        if value is not first and not is_same(first, value):
            break
    else:
        return first
    symbol = hash((cause.symbol, slot, *map(_fingerprint, values)))
    choice = Choice(cause.at, cause.why, symbol, forks_of((cause, *values)), values)
    choice.condition = cause.condition if type(cause) is Split and len(values) == 2 else None
    choice.inherit((cause, *values))
    choice.sources = NO_SOURCES
    return choice


def alternatives(value: Value) -> list[Value]:
    """Each value that one may be, once. Past a limit, some of them are choices still."""
    if not isinstance(value, Choice):
        return [] if value is MISSING else [value]
    value.opened = value.opened or _open(value)
    return list(value.opened)


def _open(choice: Choice) -> tuple[Value, ...]:
    found: dict[Hashable, Value] = {}
    pending, opened = list[Value]([choice]), set[int]()
    while pending:
        option = pending.pop()
        if not isinstance(option, Choice) or len(opened) > _MAX_ALTERNATIVES:
            found.setdefault(_fingerprint(option), option)
        elif id(option) not in opened:
            opened.add(id(option))
            pending += reversed(option.holds)
    return tuple([option for option in found.values() if option is not MISSING])


def possible_items(items: Iterable[Value]) -> Iterator[Value]:
    """All that a sequence may hold: alternatives, gaps, and what is known to be in the gaps."""
    pending, seen = list(items), set[int]()
    for item in pending:
        for option in alternatives(item):
            if id(option) not in seen:
                seen.add(id(option))
                yield option
                pending += option.holds if isinstance(option, Gap) else ()


def _fingerprint(value: Value) -> Hashable:
    if isinstance(value, Unknown):
        return value.symbol
    # Python hashes -1 and -2 alike, and True and 1.
    return hash((type(value), value, value == -1)) if isinstance(value, SCALARS) else id(value)
