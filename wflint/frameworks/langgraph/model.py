"""The values that stand for LangGraph's own, and what is noted about them."""

import copy
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Class
from wflint.evaluate.containers import List
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Table
from wflint.evaluate.places import Place
from wflint.evaluate.reachable import note_passed
from wflint.evaluate.values import Unknown, Value, first_gap
from wflint.facts.workflows import Breakpoints, Reference
from wflint.frameworks.describing import entry
from wflint.frameworks.langgraph.configs import Config, config_of
from wflint.frameworks.langgraph.savers import saver_at_hand
from wflint.frameworks.pausing import Pause, unconditional_place
from wflint.frameworks.swallowing import Recovery
from wflint.source.file import Site

FRAMEWORK = "langgraph"

METHODS = Table()
"""Those of a `Runnable`."""


class Runnable(Model):
    """A compiled graph, an agent or an entrypoint."""

    def __init__(self, vm: Interpreter, call: Call, checkpointer: Value) -> None:
        self.place = unconditional_place(vm, call.at)
        self.checkpointer = call.more_named if checkpointer is None else checkpointer
        if not self.checkpointer and _rests_on_a_default(vm):
            self.checkpointer = vm.unknown(call.at, "may be made otherwise by a real caller")
        elif self.checkpointer is None and _may_be_replaced_unseen(vm):
            self.checkpointer = vm.unknown(call.at, "may be replaced through `globals()`")
        self.passed_over = None if self.checkpointer is not None else saver_at_hand(vm)
        self.name = call.named.get("name")
        self.breakpoints = breakpoints_of(vm, call)
        self.made_in = entry(vm)
        self.bound = Config()
        """What `with_config` has set."""
        self.recoveries: tuple[Recovery, ...] = ()
        """The retries and fallbacks that have been put around it."""
        self.original = self
        self._is_being_searched = False
        vm.events.append(Made(self.place, self))

    @property
    def reference(self) -> Reference:
        callers = tuple(site.location() for site in self.place.callers)
        return Reference(self.place.at.location(), callers)

    def pauses(self, vm: Interpreter) -> Sequence[Pause]:
        return self._pauses_up_to(vm, None)

    def first_pause(self, vm: Interpreter) -> Pause | None:
        """Runs no more of its parts than it takes to find one."""
        return next(iter(self._pauses_up_to(vm, 1)), None)

    def _pauses_up_to(self, vm: Interpreter, count: int | None) -> Sequence[Pause]:
        if self.original._is_being_searched:  # One of its own parts runs it.
            return ()
        self.original._is_being_searched = True
        try:
            return list(itertools.islice(self.own_pauses(vm), count))
        finally:
            self.original._is_being_searched = False

    def own_pauses(self, vm: Interpreter) -> Iterable[Pause]:
        raise NotImplementedError

    def changed(self, **changes: object) -> Self:
        twin = copy.copy(self)
        vars(twin).update(changes)
        return twin

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in METHODS:
            return Method(METHODS[name], self)
        if name == "checkpointer" or (name == "name" and self.name):
            return self.checkpointer if name == "checkpointer" else self.name
        return Harmless(vm.unknown(at, "is part of a graph").part(name))

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        if name == "checkpointer":
            vm.events.append(GivenAStore(unconditional_place(vm, at), self))
        elif name == "config":
            self.bound = config_of(vm, value, Call(at, at))

    def loosen(self, vm: Interpreter, cause: Unknown) -> None:
        """A callback that a request leaves behind keeps the workflow that it mentions."""
        if self.made_in.is_request and self.made_in == entry(vm):
            vm.escape([self.checkpointer], cause)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        place = unconditional_place(vm, cause.at)
        vm.events.append(Escaped(place, self, vm.paths.history.next_happening()))
        return self.parts()

    def parts(self) -> Iterable[Value]:
        return (self.checkpointer,)


class Harmless(Unknown, Model):
    """An attribute that is not followed, and whose call changes none of its arguments."""

    __slots__ = ()

    def __init__(self, value: Unknown) -> None:
        super().__init__(value.at, value.why, value.symbol)

    def call(self, vm: Interpreter, call: Call) -> Value:
        note_passed(vm, call)
        vm.risks += 1
        return vm.unknown(call.whole, self.why)


class Made(NamedTuple):
    place: Place
    runnable: Runnable


class GivenAStore(NamedTuple):
    place: Place
    runnable: Runnable | None


class Escaped(NamedTuple):
    """Code that is not followed can reach a workflow."""

    place: Place
    runnable: Runnable
    following: Sequence[object]
    """What happens next, which is the call of that code if there is one."""


class Hosted(NamedTuple):
    """A function that LangGraph will call inside a run, wherever it is used."""

    place: Place
    function: Value
    tool_name: Value = None


def breakpoints_of(vm: Interpreter, call: Call) -> Breakpoints:
    given = [call.named.get(f"interrupt_{when}") for when in ("before", "after")]
    listed = [
        () if each is None else (each,) if isinstance(each, str) else vm.iterate(each, call.at)
        for each in given
    ]
    before, after = (tuple(name for name in each if isinstance(name, str)) for each in listed)
    is_known = all(isinstance(name, str) for each in listed for name in each)
    return Breakpoints(before, after, is_known)


def listed(vm: Interpreter, given: Value, at: Site) -> tuple[Sequence[Value], bool]:
    """The items of an optional list, and whether they are all known to be there."""
    items = () if given is None else vm.iterate(given, at)
    return items, isinstance(given, List | tuple | None) and not first_gap(items)


def _rests_on_a_default(vm: Interpreter) -> bool:
    """The root was called with its own flags, which may choose how it keeps its state."""
    root = vm.stack.root.function
    closure = closure_of(root.lookup("__init__") if isinstance(root, Class) else root)
    if closure is None or closure.decorators:
        return False
    return any(
        isinstance(each, bool) or (isinstance(each, str) and each)
        for each in closure.defaults.values()
    )


def _may_be_replaced_unseen(vm: Interpreter) -> bool:
    """It is made for a module that can assign to its variables without naming them."""
    root = vm.stack.root
    return not root.function and "globals" in vm.program.parsed(str(root.at.file.path)).usage.read
