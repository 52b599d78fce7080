"""One evaluation of a file, under one set of decisions: its state, and the basic operations."""

import contextlib
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from wflint.evaluate import items, statements
from wflint.evaluate.arguments import Call
from wflint.evaluate.budget import MAX_ITEMS, Budget
from wflint.evaluate.conditions import Answer, Facts
from wflint.evaluate.containers import Dict, List, any_present
from wflint.evaluate.faults import Place
from wflint.evaluate.functions import Closure
from wflint.evaluate.modules import Module
from wflint.evaluate.native import Method
from wflint.evaluate.paths import Action, Assumption, Circumstances, Jump, Paths, Wording
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import MISSING, External, Object, Test, Unknown, Value, forks_of
from wflint.source import syntax
from wflint.source.file import Site
from wflint.source.project import Project

_NAMES_IN_A_SHORT_FUNCTION = 15


class Event(Protocol):
    @property
    def place(self) -> Place: ...


AnyEvent = TypeVar("AnyEvent", bound=Event)


class Enclosure(NamedTuple):
    """A `try`, `with` or loop whose body is being run, in this call or in one that led to it."""

    node: syntax.Try | syntax.With | syntax.For | syntax.While
    scope: Scope
    manager: Value
    call_depth: int


class Interpreter:
    def __init__(
        self,
        project: Project,
        path: str,
        known: Mapping[str, Value],
        budget: Budget,
        decisions: tuple[Answer, ...] = (),
    ) -> None:
        self.project = project
        self.budget = budget
        self.decisions = decisions
        self.wordings: dict[Test, Wording] = {}
        self.paths = Paths(decisions, self.wordings)
        self.heap = self.paths.heap
        self.entry = Module(path)
        self.entry_site = Site(project.files.source(path), 0, 0)
        self.scope: Scope | None = None
        """The scope of the call being made, for `super()`."""
        self.callers: list[Site] = []
        self.enclosures: list[Enclosure] = []
        self.events: list[Event] = []
        """What frameworks have noted, for the rules to read."""
        self.demanded: dict[Test, None] = {}
        """The conditions that a workflow's shape hangs on."""
        self.import_facts: list[Facts] = []
        """What holds if each imported module ran to its end."""
        self.taken_as_filled: dict[Test, Unknown] = {}
        """What the unknown loops went over, each of which was run as if it had an item."""
        self.closures: list[Closure] = []
        self.called: set[Site] = set()
        self.placeholders: set[Site] = set()
        """Uncalled functions that were run with a blank default, which callers may never use."""
        self.risks = 0
        """Counts operations that could raise unseen."""
        self.carried_over = 0
        """Counts operations whose outcome matters to the next round of a loop."""
        self.is_shallow = False
        """Leaves modules that can hold no workflow unread."""
        self.skipped_modules = 0
        self.uses_engine = project.reaches_engine(path)
        """Other frameworks' rules need few values, so for them most modules are never read."""
        self.is_hosted = False
        """Set while a function is tried as a framework would call it."""
        self.trials: dict[Hashable, Any] = {}
        self.entered: list[syntax.Function] = []
        self.exception_in_hand: Value = None
        self.caches_being_filled = 0
        self._known = known
        self._packages = {name.partition(".")[0] for name in known}
        self._modules = {path: self.entry}
        self._visits: Counter[Site] = Counter()
        self._running: list[tuple[syntax.Function, int]] = []

    # Syntax

    def evaluate(self, node: syntax.Statement, scope: Scope) -> Value:
        self.budget.spent += 1
        return statements.EXECUTORS[type(node)](self, node, scope)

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

    def bind_target(self, target: syntax.Expression, value: Value, scope: Scope) -> None:
        statements.bind_target(self, target, value, scope)

    def run_module(self, scope: Scope) -> None:
        with contextlib.suppress(Jump):
            for statement in scope.source.body:
                self.budget.top_up()
                self.evaluate(statement, scope)

    def run_function(self, node: syntax.Function, scope: Scope, call: Call) -> Value:
        # Under two conditions nothing is reported, so such a call is no check of the function.
        self.entered.append(node)
        doubts = len({each.test.subject for each in self.paths.assumptions})
        if not self.is_hosted and (doubts < 2 or not self.uses_engine):
            self.called.add(node.at)
        self.budget.spent += 3
        limit = self.budget.share()
        self.callers.append(call.at)
        self._running.append((node, self._doubts()))
        try:
            return self.paths.landing("return", lambda: self.execute(node.body, scope))
        finally:
            self._running.pop()
            self.callers.pop()
            self.budget.restore(limit)

    def recurses_blindly(self, node: syntax.Function) -> bool:
        """Whether a function calls itself under an unknown condition, which would never end."""
        for running, doubts in self._running:
            if running is node:
                return doubts < self._doubts()
        return False

    def _doubts(self) -> int:
        return len(self.paths.assumptions) + sum(len(each.exits) for each in self.paths.landings)

    @contextlib.contextmanager
    def inside(
        self,
        node: syntax.Try | syntax.With | syntax.For | syntax.While,
        scope: Scope,
        manager: Value = None,
    ) -> Iterator[None]:
        self.enclosures.append(Enclosure(node, scope, manager, len(self.callers)))
        try:
            yield
        finally:
            self.enclosures.pop()

    @contextlib.contextmanager
    def importing(self) -> Iterator[None]:
        """A module runs once for all, so nothing of the importer's situation may colour it."""
        with self._afresh(is_hosted=False):
            self.import_facts.append(self.paths.facts)
            yield

    @contextlib.contextmanager
    def filling_a_cache(self) -> Iterator[None]:
        self.caches_being_filled += 1
        try:
            yield
        finally:
            self.caches_being_filled -= 1

    def hosted(self) -> contextlib.AbstractContextManager[None]:
        """A framework calls a function of its own accord, from wherever it was handed over."""
        return self._afresh(is_hosted=True)

    @contextlib.contextmanager
    def _afresh(self, *, is_hosted: bool) -> Iterator[None]:
        paths = Paths(self.decisions, self.wordings)
        situation = {
            "paths": paths,
            "heap": paths.heap,
            "callers": [],
            "enclosures": [],
            "_running": [],
            "risks": self.risks,
            "is_shallow": is_hosted,
            "is_hosted": is_hosted,
            "exception_in_hand": None,
        }
        saved = {name: getattr(self, name) for name in situation}
        vars(self).update(situation)
        try:
            yield
        finally:
            vars(self).update(saved)

    def try_out(self, action: Action) -> Value:
        """Runs something that the file itself does not, and undoes what it changed."""
        mark = self.heap.mark()
        self.budget.top_up()
        try:
            return action()
        except Jump:
            return self.unknown(self.entry_site, "always raises")
        finally:
            self.heap.roll_back(mark)

    # Values

    def attribute(self, value: Value, name: str, at: Site) -> Value:
        if isinstance(value, Unknown):
            value = self.paths.facts.refine(value)
        if isinstance(value, Object):
            return value.attribute(self, name, at)
        if (owner := getattr(type(value), "modelled_by", None)) is not None:
            return owner.member_attribute(self, value, name, at)
        return self.method_of(value, type(value).__name__, name, at)

    def method_of(self, receiver: Value, type_name: str, name: str, at: Site) -> Value:
        method = self._known.get(f"builtins.{type_name}.{name}")
        return Method(method, receiver) if method else self.unknown(at, "is not followed", receiver)

    def item(self, container: Value, key: Value, at: Site) -> Value:
        return items.get_item(self, container, key, at)

    def iterate(self, value: Value, at: Site) -> Sequence[Value]:
        """The items of a value, with gaps for those that are not known."""
        if isinstance(value, Object):
            found = value.iterate(self, at)
        elif isinstance(value, tuple | str) and len(value) <= MAX_ITEMS:
            found = tuple(value)
        else:
            found = (self.unknown(at, "has items that are not followed").as_gap(),)
        self.budget.spent += len(found) // 50
        return found

    def truth(self, value: Value, at: Site) -> bool | Unknown:
        if isinstance(value, Object):
            return value.truth(self, at)
        return any_present(value) if isinstance(value, tuple) else bool(value)

    def decide(self, value: Value, at: Site) -> bool | Unknown:
        """A value's truth, in the light of what is assumed here."""
        truth = self.truth(value, at)
        holds = self.paths.decide(truth) if isinstance(truth, Unknown) else truth
        return truth if holds is None else holds

    def call(self, callee: Value, call: Call) -> Value:
        # A framework may know a method by name alone. MISSING leaves it an unknown call.
        if isinstance(callee, Unknown) and (method := self._known.get(f"*.{call.at.text}")):
            value = method(self, call, callee)
            if value is not MISSING:
                return value
        if isinstance(callee, Object):
            return callee.call(self, call)
        return self.call_unknown(callee, call)

    def call_unknown(
        self, callee: Value, call: Call, why: str = "is a call that the linter cannot follow"
    ) -> Unknown:
        self.risks += 1
        values = [callee, *call.values]
        result = self.unknown(call.whole, why, *values)
        if self.escape(values, result) and isinstance(callee, Unknown) and self.uses_engine:
            self.demand(callee)  # With its conditions decided, the call may be followed.
        return result

    def escape(self, values: Iterable[Value], cause: Unknown) -> bool:
        """Hands values to unknown code. Returns whether any of them was more than data."""
        cause = Unknown(cause.at, cause.why, cause.symbol, cause.forks).as_lost()
        pending, seen, has_behaviour = list(values), {}, False
        # In a long function, each unknown result holds all those before it.
        skipped = Unknown if self.budget.is_spent and not self.uses_engine else None
        while pending:
            value = pending.pop()
            if type(value) is skipped:
                continue
            if isinstance(value, Object | tuple) and id(value) not in seen:
                seen[id(value)] = value
                pending += value if isinstance(value, tuple) else value.escape(self, cause)
                has_behaviour |= not isinstance(value, tuple | Unknown | List | Dict)
        self.budget.spent += len(seen) // 2
        return has_behaviour

    def unknown(self, at: Site, why: str, *inputs: Value) -> Unknown:
        """A new unknown value, made from `inputs`. Its symbol is the same in every replay."""
        self._visits[at] += 1
        holds = [value for value in inputs if isinstance(value, Object | tuple)]
        return Unknown(at, why, hash((at, self._visits[at])), forks_of(holds), holds)

    def one_of(self, constants: tuple[Value, ...], at: Site) -> Unknown:
        """A parameter whose type allows these values and no others."""
        value = self.unknown(at, "is given by a caller that is not in this file")
        self.paths.facts.assume(self.heap, Test(value.symbol, "in", constants), True)
        return value

    def unknowns_in(self, values: Iterable[Value]) -> list[Unknown]:
        """The unknown items of containers, whose conditions a result of them hangs on too."""
        containers = [value for value in values if isinstance(value, tuple | List | Dict)]
        inside = [
            each.slots.values() if isinstance(each, Dict) else self.iterate(each, self.entry_site)
            for each in containers
        ]
        return [item for each in inside for item in each if isinstance(item, Unknown)]

    def fail(self, error: type[BaseException], at: Site) -> Unknown:
        """Raises if a handler is waiting. Otherwise goes on, in case the model is wrong."""
        if self.paths.is_within("raise"):
            raise Jump("raise", External(at, f"builtins.{error.__name__}"))
        return self.unknown(at, f"raises {error.__name__}")

    # Names from outside

    def is_worth_reading(self, path: str, wanted: str) -> bool:
        if self.uses_engine and not self.is_shallow:
            return True
        project = self.project
        if not self.uses_engine and project.is_large(path):
            return wanted in project.names_leading_to_seed(path)
        return project.may_lead_to_workflow(path) or (
            not self.is_shallow and project.is_small(path)
        )

    def is_worth_following(self, function: syntax.Function) -> bool:
        file = function.at.file
        return (
            self.uses_engine
            or file is self.entry_site.file
            or len(function.usage.read) <= _NAMES_IN_A_SHORT_FUNCTION
            or self.project.is_small(str(file.path))
            or not self.project.names_leading_to_seed(str(file.path)).isdisjoint(
                (function.name, *function.usage.read)
            )
        )

    def module(self, path: str) -> Module:
        return self._modules.setdefault(path, Module(path))

    def external(self, name: str, at: Site) -> Value:
        value = self._known.get(name, MISSING)
        return External(at, name) if value is MISSING else value

    def is_modelled(self, module: str) -> bool:
        return module.partition(".")[0] in self._packages

    def names_in(self, module: str) -> list[str]:
        return [
            name
            for prefix, _, name in (each.rpartition(".") for each in self._known)
            if prefix == module
        ]

    # For frameworks and rules

    def place(self, at: Site) -> Place:
        assumptions, passed = self.paths.circumstances()
        known = (self.paths.facts, *self.import_facts)
        for test, items_of_loop in self.taken_as_filled.items():
            if any(facts.rule_out([(test, True)]) for facts in known):
                # The round that was run did not happen on this way, so only a replay can tell.
                cause = Unknown(at, items_of_loop.why, test.subject, frozenset([test]))
                assumptions += (Assumption(test, False, cause, is_compound=True),)
        return Place(at, tuple(self.callers), Circumstances(assumptions, passed))

    def demand(self, value: Unknown) -> None:
        """Asks for replays under the conditions that `value` hangs on."""
        self.demanded.update(dict.fromkeys(value.forks))

    def noted(self, kind: type[AnyEvent]) -> list[AnyEvent]:
        return [event for event in self.events if isinstance(event, kind)]
