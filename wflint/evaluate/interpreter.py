"""What models are written against: the state of one evaluation, and its basic operations."""

import abc
import contextlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from wflint.evaluate.arguments import Call, Parameter
from wflint.evaluate.budget import Budget
from wflint.evaluate.effort import Effort
from wflint.evaluate.heap import Era, no_later_than
from wflint.evaluate.history import Moment
from wflint.evaluate.names import Names
from wflint.evaluate.paths import Action, Assumption, Circumstances, Jump, Paths
from wflint.evaluate.places import Enclosing, Enclosure, Place
from wflint.evaluate.program import Program
from wflint.evaluate.scopes import Scope
from wflint.evaluate.sources import Access, Source, Use, UseKind
from wflint.evaluate.state import Cache, Conditions, Root, Stack
from wflint.evaluate.uses import note_each
from wflint.evaluate.values import (
    MISSING,
    External,
    Object,
    Template,
    Test,
    Unknown,
    Value,
    forks_of,
)
from wflint.source import syntax
from wflint.source.file import Site


class Event(Protocol):
    @property
    def place(self) -> Place: ...


AnyEvent = TypeVar("AnyEvent", bound=Event)
Outcome = TypeVar("Outcome")


class Model(Object):
    """A value whose behaviour is known. Whatever a subclass leaves out is unknown."""

    __slots__ = ()

    binds = False
    """Read from an instance, it takes that as its first argument, as a function does."""
    compares_by_value = False
    is_builder = False
    """Any function of its module may add to it."""
    is_class = False
    reads_an_answer = False
    """As an `__init__`, it takes `**answer` whole, and notes which entries it reads."""
    recovers = False
    """It wraps a function and takes its exceptions, as a retry does."""
    classes: Sequence[Value] = ()
    """The modelled classes that it is an instance of."""
    parameters: Sequence[Parameter] = ()
    """Those of a call of it, if it declares them."""
    swallows: Sequence[Value] = ()
    """The classes of the exceptions that it stops, as a context manager."""

    def default_of(self, parameter: str) -> Value:
        """MISSING if it has none, or one that is made anew for each call."""
        return MISSING

    def is_instance(self, kind: Value) -> bool | None:
        """None leaves the answer to its `classes`."""
        return None

    def replaced(self, vm: "Interpreter", changes: Call) -> Value:
        """What `dataclasses.replace` makes of it, or MISSING."""
        return MISSING

    def attribute(self, vm: "Interpreter", name: str, at: Site) -> Value:
        return vm.unknown(at, "is an attribute that is not followed", self).part(name)

    def assign(self, vm: "Interpreter", name: str, value: Value, at: Site) -> None:
        vm.escape([self, value], vm.unknown(at, "is stored where the linter cannot see", self))

    def call(self, vm: "Interpreter", call: Call) -> Value:
        return vm.call_unknown(self, call)

    def iterate(self, vm: "Interpreter", at: Site) -> Sequence[Value]:
        return (vm.unknown(at, "has items that are not followed", self).as_gap(),)

    def truth(self, vm: "Interpreter", at: Site) -> bool | Unknown:
        return True

    def escape(self, vm: "Interpreter", cause: Unknown) -> Iterable[Value]:
        """Forgets what unknown code could change here. Returns what else that code could reach."""
        return ()

    def loosen(self, vm: "Interpreter", cause: Unknown) -> None:
        """Allows for additions by code that the linter has not run."""

    def completed(self, vm: "Interpreter") -> Value:
        """What a host makes of it that is given a builder for a workflow."""
        return self

    def leave(self, vm: "Interpreter", *, has_waited: bool) -> None:
        """Its `with` block has ended. One that has waited may have let other code run meanwhile."""

    def example(self, vm: "Interpreter", at: Site) -> Value:
        """A stand-in for a parameter that is annotated with this class."""
        return MISSING

    def parts(self) -> Iterable[Value]:
        """What it keeps alive, besides the slots of a cell."""
        return ()


def swallowed_by(manager: Value) -> Sequence[Value]:
    return manager.swallows if isinstance(manager, Model) else ()


class Interpreter(abc.ABC):
    """One evaluation of a file's roots, under one set of decisions."""

    def __init__(self, program: Program, names: Names, entry: Site, conditions: Conditions) -> None:
        self.program = program
        self.names = names
        self.named_calls = program.named_calls(str(entry.file.path))
        self.entry_site = entry
        self.conditions = conditions
        self.events: list[Event] = []
        """What front ends have noted, to make facts of."""
        self.limits_hit: dict[Site, tuple[Site, str]] = {}
        """By root: the first code that may bear on a workflow and was passed over, and why."""
        self.texts_let_out: set[int] = set()
        """The symbols of partly known strings that are shown, returned or given to unknown code."""
        self.memo: dict[Hashable, Any] = {}
        """What is worked out once in an evaluation."""
        self.stack = Stack(Root(entry))
        self.budget = Budget()
        with no_later_than(Era.START_UP):
            self.paths = Paths(conditions.decisions, conditions.wordings, entry)
        self.heap = self.paths.heap
        self.scope: Scope | None = None
        """The scope of the call being made, for `super()`."""
        self.risks = 0
        """Counts operations that could raise unseen."""
        self.effort = Effort(entry.file.path, is_one_of_many=program.is_large())
        self.carried_over = 0
        """Counts operations whose outcome matters to the next round of a loop."""

    # What the evaluator supplies

    @abc.abstractmethod
    def evaluate(self, node: syntax.Statement, scope: Scope) -> Value: ...

    @abc.abstractmethod
    def bind_target(self, target: syntax.Expression, value: Value, scope: Scope) -> None: ...

    @abc.abstractmethod
    def read(self, scope: Scope, name: str, at: Site) -> Value: ...

    @abc.abstractmethod
    def attribute(self, value: Value, name: str, at: Site) -> Value: ...

    @abc.abstractmethod
    def method_of(self, receiver: Value, type_name: str, name: str, at: Site) -> Value: ...

    @abc.abstractmethod
    def item(self, container: Value, key: Value, at: Site) -> Value: ...

    @abc.abstractmethod
    def iterate(self, value: Value, at: Site) -> Sequence[Value]:
        """The items of a value, with gaps for those that are not known."""

    @abc.abstractmethod
    def truth(self, value: Value, at: Site) -> bool | Unknown: ...

    @abc.abstractmethod
    def call(self, callee: Value, call: Call) -> Value: ...

    @abc.abstractmethod
    def call_unknown(self, callee: Value, call: Call, why: str = ...) -> Unknown: ...

    @abc.abstractmethod
    def escape(self, values: Iterable[Value], cause: Unknown, *, name: str | None = None) -> None:
        """Hands values to unknown code: to the call of this qualified name, or into a store."""

    # Control

    def execute(self, block: Sequence[syntax.Statement], scope: Scope) -> None:
        for statement in block:
            self.evaluate(statement, scope)

    def branch(
        self, test: syntax.Expression, scope: Scope, then: Action, otherwise: Action
    ) -> Value:
        truth = self.truth(self.evaluate(test, scope), test.at)
        try:
            return self.paths.branch(truth, test.at, then, otherwise)
        finally:
            self.budget.spent += self.heap.take_entries_read() // 8

    def assign(self, scope: Scope, name: str, value: Value) -> None:
        self.heap.write(scope.holder_of(name), name, value)

    def fail(self, error: type[BaseException], at: Site) -> Unknown:
        """Raises if a handler is waiting. Otherwise goes on, in case the model is wrong."""
        if self.paths.is_within("raise"):
            raise Jump("raise", External(at, f"builtins.{error.__name__}"))
        return self.unknown(at, f"raises {error.__name__}")

    @contextlib.contextmanager
    def inside(
        self,
        node: Enclosing,
        scope: Scope,
        manager: Value = None,
        item: Value = None,
    ) -> Iterator[None]:
        self.enclosures.append(Enclosure(node, scope, manager, len(self.stack.frames), item))
        try:
            yield
        finally:
            self.enclosures.pop()

    @contextlib.contextmanager
    def filling_a_cache(self, cache: Cache | None = None) -> Iterator[None]:
        self.stack.caches.append(cache or Cache())
        try:
            yield
        finally:
            self.stack.caches.pop()

    @contextlib.contextmanager
    def afresh(self, root: Root) -> Iterator[None]:
        """Runs another root, which nothing of the present situation may colour."""
        saved = self.stack, self.budget, self.paths, self.heap, self.scope, self.risks
        self.paths = Paths(self.conditions.decisions, self.conditions.wordings, root.at)
        self.heap = self.paths.heap
        self.budget = Budget(self.effort.for_the_next(root))
        self.stack = Stack(root._replace(began=self.heap.mark().time))
        try:
            yield
        finally:
            self.stack.end()
            self.conditions.work += self.budget.spent
            self.effort.note_ended(root, self.budget.spent)
            self.stack, self.budget, self.paths, self.heap, self.scope, self.risks = saved

    def try_out(self, action: Callable[[], Outcome]) -> Outcome | Unknown:
        """Runs something that the file itself does not, and undoes what it changed."""
        mark = self.heap.mark()
        self.budget.top_up()
        try:
            return action()
        except Jump:
            return self.unknown(self.entry_site, "always raises")
        finally:
            self.heap.roll_back(mark)

    # Unknown values

    def unknown(self, at: Site, why: str, *inputs: Value) -> Unknown:
        """A new unknown value, made from `inputs`. Its symbol is the same in every replay."""
        stack = self.stack
        stack.visits[at] = visit = stack.visits.get(at, 0) + 1
        symbol = hash((at, stack.root.at, visit))
        if not inputs:
            return Unknown(at, why, symbol)
        holds = [value for value in inputs if isinstance(value, (Object, tuple))]
        unknown = Unknown(at, why, symbol, forks_of(holds), holds)
        unknown.inherit(holds)
        return unknown

    def tracked(self, source: Source, why: str, type_name: str = "") -> Unknown:
        """A new unknown value whose uses are noted in `source`."""
        value = self.unknown(source.at, why)
        value.access = Access(source, type_name)
        value.sources = value.influences = frozenset([source])
        return value

    def note_use(self, value: Value, kind: UseKind, at: Site, detail: Hashable = None) -> None:
        if isinstance(value, Unknown) and (value.influences or type(value) is Template):
            self.note_uses((value,), kind, at, detail)

    def note_uses(
        self,
        values: Sequence[Unknown],
        kind: UseKind,
        at: Site,
        detail: Hashable = None,
        is_attribute: bool = False,
    ) -> None:
        if kind != "truth":
            self.texts_let_out.update([each.symbol for each in values if type(each) is Template])
        use = Use(kind, None, at, self.callers, detail, is_attribute)
        note_each(values, use, self.stack.watches)

    def note_change(self, target: Value, at: Site) -> None:
        if self.stack.changes is not None:
            self.stack.changes.append((target, at))

    def one_of(self, constants: tuple[Value, ...], at: Site) -> Unknown:
        """A parameter whose type allows these values and no others."""
        value = self.unknown(at, "is given by a caller that is not in this file")
        self.paths.known.assume(self.heap, Test(value.symbol, "in", constants), True)
        return value

    def decide(self, value: Value, at: Site) -> bool | Unknown:
        """A value's truth, in the light of what is assumed here."""
        truth = self.truth(value, at)
        holds = self.paths.decide(truth) if isinstance(truth, Unknown) else truth
        return truth if holds is None else holds

    def external(self, name: str, at: Site) -> Value:
        value = self.names.model_of(name)
        if name in self.names.roots and at.file is self.entry_site.file:
            self.effort.note_a_root_name()
        return External(at, name) if value is MISSING else value

    # For front ends

    @property
    def callers(self) -> tuple[Site, ...]:
        frames = self.stack.frames
        return frames[-1].callers if frames else ()

    @property
    def enclosures(self) -> list[Enclosure]:
        return self.stack.enclosures

    @property
    def is_hosted(self) -> bool:
        return self.stack.root.is_hosted

    @property
    def is_frugal(self) -> bool:
        """Whether other files' code is by now followed only where it has to do with a workflow.

        Those files are checked in full from their own roots. The steps of a workflow that the
        evaluated file puts together are not, so they are spared.
        """
        root = self.stack.root
        if root.is_hosted and root.at.file is self.entry_site.file:
            return False
        return self.effort.is_past_its_calls(is_hosted=root.is_hosted)

    @property
    def runs_own_code(self) -> bool:
        frames = self.stack.frames
        return (frames[-1].function if frames else self.stack.root).at.file is self.entry_site.file

    def place(self, at: Site) -> Place:
        assumptions, passed = self.paths.circumstances()
        conditions = self.conditions
        known = [self.paths.known, *conditions.on_import, conditions.after_the_module]
        subjects = {subject for each in known for subject in each.slots}
        for test, items_of_loop in conditions.taken_as_filled.items():
            if test.subject in subjects and any(each.rule_out([(test, True)]) for each in known):
                # The round that was run did not happen on this way, so only a replay can tell.
                cause = Unknown(at, items_of_loop.why, test.subject, frozenset([test]))
                assumptions += (Assumption(test, False, cause, is_compound=True),)
        return Place(at, self.callers, Circumstances(assumptions, passed))

    def branch_place(self, at: Site) -> Place:
        """As `place`, with only the branches that it stands in, which is quick."""
        return Place(at, self.callers, Circumstances(tuple(self.paths.assumptions)))

    def happen(self, happening: object) -> Moment:
        """Adds to the history of this way through the code."""
        moment = self.paths.history.add(self.heap, happening)
        moment.exits = [
            (each.exits, len(each.exits))
            for each in self.paths.landings
            if each.exits and each.kind != "raise"
        ]
        moment.answers = [each[:2] for each in self.paths.assumptions]
        return moment

    def earlier(self) -> list[Moment]:
        """What may have happened on the way here, leaving out branches that exclude this one."""
        return self.happen(None).earlier(self.paths.known)

    def note_limit(self, at: Site, why: str) -> None:
        """At the last place on the way there that is in the evaluated file."""
        own = [site for site in (*self.callers, at) if site.file is self.entry_site.file]
        if own:
            self.limits_hit.setdefault(self.stack.root.at, (own[-1], f"`{at.excerpt()}` {why}"))

    def demand(self, value: Unknown) -> None:
        """Asks for replays under the conditions that `value` hangs on."""
        self.conditions.demanded.update(dict.fromkeys(value.forks))

    def noted(self, kind: type[AnyEvent]) -> list[AnyEvent]:
        return [event for event in self.events if isinstance(event, kind)]

    def is_own(self, place: Place) -> bool:
        """Whether the evaluated file has a hand in it, or no file that has is evaluated itself."""
        files = [site.file for site in (place.at, *place.callers)]
        if self.entry_site.file in files:
            return True
        return not any(self.program.holding(str(file.path)) for file in files)
