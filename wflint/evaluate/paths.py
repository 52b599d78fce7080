"""Control flow: runs both sides of an unknown condition, and merges ways that meet again."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from wflint.evaluate.conditions import Answer, Known, as_test
from wflint.evaluate.heap import Cell, Heap, Mark, State
from wflint.evaluate.history import History
from wflint.evaluate.values import (
    NO_FORKS,
    Comparison,
    Forks,
    Split,
    Test,
    Unknown,
    Value,
    alternatives,
    join,
)
from wflint.source.file import Site

Action: TypeAlias = Callable[[], Value]


class Jump(Exception):
    """A `return`, `raise`, `break` or `continue` on its way to where it lands."""

    def __init__(self, kind: str, value: Value = None) -> None:
        self.kind = kind
        self.value = value
        self.assumptions: tuple[Assumption, ...] = ()
        """Those of the branches that it has left."""


class Suspension(Jump):
    """Leaves a generator at a `yield`, so that no `finally` is run."""


class Assumption(NamedTuple):
    """One side of a condition that is not decided."""

    test: Test
    holds: bool
    cause: Unknown
    is_compound: bool
    """It hangs on other conditions, so this side may not be reachable at all."""

    @property
    def tested(self) -> Unknown | None:
        """The value that a branch asks about."""
        condition = self.cause.condition if isinstance(self.cause, Split) else None
        return condition.of if isinstance(condition, Comparison) else condition


class Exit(NamedTuple):
    """A jump that only some ways through the code take."""

    value: Value
    state: State
    assumptions: tuple[Assumption, ...]


class Landing:
    """Where jumps of one kind end. It keeps those that were taken while other ways went on."""

    __slots__ = ("depth", "exits", "kind", "mark")

    def __init__(self, paths: "Paths", kind: str) -> None:
        self.kind = kind
        self.mark = paths.heap.mark()
        self.depth = len(paths.assumptions)
        self.exits: list[Exit] = []


class Circumstances(NamedTuple):
    """What had to be assumed to reach a point."""

    assumptions: tuple[Assumption, ...] = ()
    passed: Forks = NO_FORKS
    """The conditions of early exits that were not taken."""


class Wording(NamedTuple):
    """Where a test was first met, and whether the source there says its opposite."""

    at: Site
    negated: bool
    subject_at: Site
    """Where the value that is tested comes from."""
    root: Site
    is_shared: bool = False
    """Another root has met it too."""


class Paths:
    def __init__(
        self, decisions: tuple[Answer, ...], wordings: dict[Test, Wording], root: Site
    ) -> None:
        self.heap = Heap()
        self.known = Known(decisions)
        self.history = History()
        self.assumptions: list[Assumption] = []
        self.landings: list[Landing] = []
        self.indirect: set[Test] = set()
        """The tests that some condition hung on without being one of them."""
        self.checks: list[Assumption] = []
        """The sides of branches that have raised, on any way so far."""
        self._wordings = wordings
        self._root = root

    def circumstances(self) -> Circumstances:
        exits = [
            exit for landing in self.landings if landing.kind != "raise" for exit in landing.exits
        ]
        passed = frozenset(each.test for exit in exits for each in exit.assumptions)
        return Circumstances(tuple(self.assumptions), passed)

    def decide(self, value: Unknown) -> bool | None:
        test, negated = as_test(value)
        holds = self.known.decide(test)
        return None if holds is None else holds != negated

    def forks_for(self, value: Unknown, at: Site) -> Forks:
        """The tests to decide in order to learn whether `value` is true."""
        test, negated = as_test(value)
        wording = self._wordings.setdefault(test, Wording(at, negated, value.at, self._root))
        if wording.root is not self._root and not wording.is_shared:
            self._wordings[test] = wording._replace(is_shared=True)
        return value.forks or frozenset([test])

    def branch(self, condition: bool | Unknown, at: Site, then: Action, otherwise: Action) -> Value:
        """Runs the side that holds or, if that is unknown, each from the same state."""
        if not isinstance(condition, Unknown):
            return then() if condition else otherwise()
        if (holds := self.decide(condition)) is not None:
            return then() if holds else otherwise()
        test, negated = as_test(condition)
        self.indirect |= condition.forks
        why = "is a condition that is not known from source"
        cause = Split(at, why, hash(test), self.forks_for(condition, at))
        cause.condition, cause.influences = condition, condition.influences
        mark = self.heap.mark()
        values, states = [], []
        for holds, action in ((not negated, then), (negated, otherwise)):
            self.heap.roll_back(mark)
            self.assumptions.append(Assumption(test, holds, cause, bool(condition.forks)))
            self.known.assume(self.heap, test, holds)
            try:
                values.append(action())
                states.append(self.heap.state_since(mark))
            except Jump as jump:
                if action is otherwise and not states:
                    jump.assumptions += (self.assumptions[-1],)
                    raise
                self.set_aside(jump)
            finally:
                self.assumptions.pop()
        value = self._meet(mark, states, values, cause)
        self.heap.compact(mark)  # Or each branch around this one would read its steps again.
        return value

    def _meet(
        self,
        mark: Mark,
        states: list[State],
        values: list[Value],
        cause: Unknown,
        seen_in: Mapping[Cell, Sequence[State]] = {},
    ) -> Value:
        joined = self.heap.merge(mark, states, cause, self.known.narrowed, seen_in)
        value = join(values, cause)
        self.history.note_flags((*joined, value), cause)
        return value

    def landing(self, kind: str, action: Action) -> Value:
        """Runs `action` and catches its jumps of one kind. Gives the value of all ways out."""
        landing = Landing(self, kind)
        self.landings.append(landing)
        try:
            value = action()
        except Jump as jump:
            if jump.kind != kind:
                if not landing.exits:
                    raise
                jump.assumptions += landing.exits[-1].assumptions
                self.set_aside(jump)
                return self.rejoin(landing, landing.exits)
            value = jump.value
        finally:
            self.landings.pop()
        if not landing.exits:
            return value
        return self.rejoin(landing, [*landing.exits, self.here(landing, value)])

    def here(self, landing: Landing, value: Value, left: tuple[Assumption, ...] = ()) -> Exit:
        state = self.heap.state_since(landing.mark)
        return Exit(value, state, (*self.assumptions[landing.depth :], *left))

    def set_aside(self, jump: Jump) -> None:
        """Keeps a jump for its landing, so that another way can be followed first."""
        if jump.kind == "raise":
            self.checks += self.assumptions[-1:]
        for landing in reversed(self.landings):
            if landing.kind == jump.kind:
                landing.exits.append(self.here(landing, jump.value, jump.assumptions))
                return

    def rejoin(self, landing: Landing, exits: Collection[Exit]) -> Value:
        first, *others = [each.cause for exit in exits for each in exit.assumptions]
        cause = first.derive("exits", *others)
        states, values = [exit.state for exit in exits], [exit.value for exit in exits]
        # What a call has made is of use only on the ways that return it.
        returned: dict[Cell, list[State]] = {}
        for value, state, _ in exits if landing.kind == "return" else ():
            for each in alternatives(value):
                if isinstance(each, Cell) and each.born > landing.mark.time:
                    returned.setdefault(each, []).append(state)
        return self._meet(landing.mark, states, values, cause, returned)

    def is_within(self, kind: str) -> bool:
        return any(landing.kind == kind for landing in self.landings)
