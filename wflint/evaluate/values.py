"""What an expression can evaluate to.

Constants and tuples are Python's own. Everything else is an `Object`, and what cannot be worked
out from source is an `Unknown`.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from wflint.source.file import Site

if TYPE_CHECKING:
    from wflint.evaluate.arguments import Call
    from wflint.evaluate.interpreter import Interpreter

Value: TypeAlias = Any

MISSING: Any = object()
SCALARS = (str, int, float, complex, bytes, type(None), type(...))
# Given known values, these give the same in every run, so their result is no free condition.
_PURE_MODULES = ("collections", "fnmatch", "itertools", "json", "math", "operator", "re", "string")


class Test(NamedTuple):
    """A question about one unknown value. All tests of one `subject` are one condition."""

    subject: int
    operator: str = "truth"
    operand: Hashable = None


Forks: TypeAlias = frozenset[Test]
NO_FORKS: Forks = frozenset()
_LOST: Forks = frozenset([Test(0, "lost")])


class Object:
    """A value with behaviour. Whatever a subclass leaves out is unknown."""

    __slots__ = ()

    def attribute(self, vm: "Interpreter", name: str, at: Site) -> Value:
        return vm.unknown(at, "is an attribute that is not followed", self)

    def assign(self, vm: "Interpreter", name: str, value: Value, at: Site) -> None:
        vm.escape([self, value], vm.unknown(at, "is stored where the linter cannot see", self))

    def call(self, vm: "Interpreter", call: "Call") -> Value:
        return vm.call_unknown(self, call)

    def iterate(self, vm: "Interpreter", at: Site) -> Sequence[Value]:
        return (vm.unknown(at, "has items that are not followed", self).as_gap(),)

    def truth(self, vm: "Interpreter", at: Site) -> "bool | Unknown":
        return True

    def escape(self, vm: "Interpreter", cause: "Unknown") -> Iterable[Value]:
        """Forgets what unknown code could change here. Returns what else that code could reach."""
        return ()

    def loosen(self, vm: "Interpreter", cause: "Unknown") -> None:
        """Allows for additions by code that the linter has not run."""

    def example(self, vm: "Interpreter", at: Site) -> Value:
        """A stand-in for a parameter that is annotated with this class."""
        return MISSING


class Unknown(Object):
    """A value that source does not show, and why.

    Two with the same `symbol` are the same value. Deciding the `forks` may make it known.
    It may be, or give access to, any of the values that it `holds`.
    """

    __slots__ = ("at", "forks", "holds", "symbol", "why")

    def __init__(
        self, at: Site, why: str, symbol: int, forks: Forks = NO_FORKS, holds: Sequence[Value] = ()
    ) -> None:
        self.at = at
        self.why = why
        self.symbol = symbol
        self.forks = forks
        self.holds = holds

    @property
    def reason(self) -> str:
        return f"`{self.at.excerpt()}` {self.why}"

    def derive(self, operation: Hashable, *others: Value) -> "Unknown":
        """The result of a pure operation: doing it again gives the same value."""
        symbol = hash((operation, self.symbol, *map(_fingerprint, others)))
        return Unknown(self.at, self.why, symbol, self.forks | forks_of(others), self.holds)

    @property
    def is_conditional(self) -> bool:
        """Whether a replay may make it known."""
        return bool(self.forks - _LOST)

    def as_lost(self) -> "Unknown":
        """A value that the linter lost track of, and that may well be the same in every run.

        It hangs on a test that is never decided, so neither side of a condition on it counts.
        """
        return Unknown(self.at, self.why, self.symbol, self.forks | _LOST, self.holds)

    def as_gap(self) -> "Gap":
        return Gap(self.at, self.why, self.symbol, self.forks, self.holds)

    def attribute(self, vm: "Interpreter", name: str, at: Site) -> Value:
        return self.derive(name)

    def iterate(self, vm: "Interpreter", at: Site) -> Sequence[Value]:
        return (self.as_gap(),)

    def truth(self, vm: "Interpreter", at: Site) -> "bool | Unknown":
        return self

    def escape(self, vm: "Interpreter", cause: "Unknown") -> Iterable[Value]:
        return self.holds


class Gap(Unknown):
    """In a sequence: any number of unknown items. In a dict: an entry that may not be there."""

    __slots__ = ()


class Choice(Unknown):
    """Exactly one of the values that it `holds`."""

    __slots__ = ()


class Comparison(Unknown):
    """True or False: the answer to `test`, or its opposite."""

    __slots__ = ("negated", "test")

    def __init__(self, of: Unknown, test: Test, negated: bool = False) -> None:
        super().__init__(of.at, of.why, hash((test, negated)), of.forks)
        self.test = test
        self.negated = negated


class Template(Unknown):
    """A string that is partly known: `literals` with an unknown piece between each two."""

    __slots__ = ("literals", "pieces")

    def __init__(self, literals: tuple[str, ...], pieces: tuple[Unknown, ...]) -> None:
        symbol = hash((literals, *(piece.symbol for piece in pieces)))
        super().__init__(pieces[0].at, pieces[0].why, symbol, forks_of(pieces), pieces)
        self.literals = literals
        self.pieces = pieces

    def truth(self, vm: "Interpreter", at: Site) -> "bool | Unknown":
        return any(self.literals) or self


class External(Unknown):
    """Something imported from outside the project, known by its qualified name alone."""

    __slots__ = ("name",)

    def __init__(self, at: Site, name: str) -> None:
        super().__init__(at, "comes from outside the project", hash(name))
        self.name = name

    def attribute(self, vm: "Interpreter", name: str, at: Site) -> Value:
        return vm.external(f"{self.name}.{name}", at)

    def call(self, vm: "Interpreter", call: "Call") -> Value:
        result = vm.call_unknown(self, call)
        is_fixed = self.name.partition(".")[0] in _PURE_MODULES and not any(
            isinstance(value, Unknown) for value in (*call.values, *vm.unknowns_in(call.values))
        )
        return result.as_lost() if is_fixed else result


def forks_of(values: Iterable[Value]) -> Forks:
    return NO_FORKS.union(*[value.forks for value in values if isinstance(value, Unknown)])


def first_gap(items: Iterable[Value]) -> Gap | None:
    for item in items:
        if type(item) is Gap:
            return item
    return None


def is_same(left: Value, right: Value) -> bool:
    """Whether two values are surely interchangeable."""
    if left is right or type(left) is not type(right):
        return left is right
    if isinstance(left, Unknown):
        return bool(left.symbol == right.symbol)
    return isinstance(left, SCALARS) and bool(left == right)


def join(values: Sequence[Value], cause: Unknown, slot: Hashable = None) -> Value:
    """One value for all that several ways through the code leave in one place."""
    if all(is_same(values[0], value) for value in values):
        return values[0]
    symbol = hash((cause.symbol, slot, *map(_fingerprint, values)))
    return Choice(cause.at, cause.why, symbol, cause.forks | forks_of(values), values)


def _fingerprint(value: Value) -> Hashable:
    if isinstance(value, Unknown):
        return value.symbol
    # Python hashes -1 and -2 alike, and True and 1.
    return hash((type(value), value, value == -1)) if isinstance(value, SCALARS) else id(value)
