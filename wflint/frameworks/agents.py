"""What front ends share whose agents are a model with tools, and whose runs return a pause."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import parameters_left
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.items import Subscriptable
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.places import Enclosure, Place
from wflint.evaluate.reachable import influences_on, reached_from
from wflint.evaluate.sources import Source, Use
from wflint.evaluate.values import (
    MISSING,
    External,
    Unknown,
    Value,
    alternatives,
    possible_items,
)
from wflint.facts.values import Situation
from wflint.frameworks import describing
from wflint.frameworks.composing import is_from, is_optional
from wflint.frameworks.pausing import unconditional_place
from wflint.source.file import Site

_BASE = "<base>"


class GenericClass(Native, Subscriptable):
    """A class that may be given type arguments before it is called."""

    __slots__ = ()

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        return self


@dataclass(eq=False)
class Tool(Model):
    """Anything through which an agent may pause: a tool, a toolset, a hook or another agent."""

    methods: ClassVar[Mapping[str, Value]] = {}

    framework: str
    place: Place
    gate: Site | None = None
    """The option that makes each call of it wait."""
    function: Value = None
    given: Mapping[str, Value] = field(default_factory=dict)
    """What the framework passes to the function, if that lets it pause."""
    members: list["Tool"] = field(default_factory=list)
    kind: str = "tool"
    name: str = ""
    errors: tuple[str, ...] = ()
    """The exceptions that its function may pause with."""
    is_serial: bool = False
    """No call of it, or of its members, runs beside another."""
    lost: Unknown | None = None
    """The first of its members that is not known."""

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in self.methods:
            return Method(self.methods[name], self)
        return super().attribute(vm, name, at)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return (self.function,)

    def parts(self) -> Iterable[Value]:
        return self.members

    def with_members(self) -> list["Tool"]:
        found = [self]
        for each in found:
            found += [member for member in dict.fromkeys(each.members) if member not in found]
        return found

    def add(self, items: Iterable[Value], *libraries: str) -> None:
        """What comes from one of the `libraries` without a model of its own never pauses."""
        for each in items:
            if isinstance(each, Tool):
                self.members += [each] if each not in self.members else []
            elif isinstance(each, Unknown) and not is_from(each, *libraries):
                self.lost = self.lost or each


@dataclass(eq=False)
class Agent(Tool):
    kind: str = "agent"
    returns_pauses: bool = True
    is_watched: bool = False
    """Code can learn of its pauses other than from a run's result."""
    edges: list[tuple[str, str, str]] = field(default_factory=list)
    """Between members, by name, each with a label."""

    def extended_by(self, vm: Interpreter, instance: Instance) -> None:
        """It is the base of an instance, whose methods get at its attributes unseen."""


class Made(NamedTuple):
    place: Place
    tool: Tool
    is_in_a_test: bool


class Gated(NamedTuple):
    """A function asks its framework for a pause by what it returns."""

    place: Place


class Ran(NamedTuple):
    place: Place
    framework: str
    agent: Agent | Unknown
    result: Source
    situation: Situation
    enclosures: tuple[Enclosure, ...]
    returns_pauses: bool
    is_resume: bool
    is_stream: bool


def note_made(vm: Interpreter, tool: Tool) -> None:
    vm.events.append(Made(tool.place, tool, describing.entry(vm).is_test))


def make_tool(
    vm: Interpreter,
    framework: str,
    at: Site,
    function: Value,
    gate: Site | None = None,
    given: Mapping[str, Value] | None = None,
    of: type[Tool] = Tool,
) -> Tool:
    tool = of(framework, unconditional_place(vm, at), gate, function, given or {})
    tool.name = closure.node.name if (closure := closure_of(function)) else ""
    note_made(vm, tool)
    return tool


def gate_of(vm: Interpreter, call: Call, option: str) -> Site | None:
    """Where the call surely switches the option on."""
    given = alternatives(vm.paths.known.refine(call.named.get(option)))
    is_on = all(vm.decide(each, call.at) is True for each in given)
    return call.sites.get(option, call.at) if is_on else None


def text_of(value: Value) -> str:
    return value if isinstance(value, str) else ""


def listed(vm: Interpreter, at: Site, *lists: Value) -> list[Value]:
    """All that may be in the lists, with an unknown value for what source does not show."""
    items: list[Value] = []
    for each in (option for one in lists for option in alternatives(vm.paths.known.refine(one))):
        if isinstance(each, List | tuple):
            items += vm.iterate(each, at)
        elif isinstance(each, Unknown):
            items.append(each)
    return [model_of(each) for each in possible_items(items) if not is_optional(each)]


def allow_subclasses(table: Table, *classes: str, unless_defined: tuple[str, ...] = ()) -> None:
    """An instance of a subclass holds the model of its base, which gets the inherited calls."""

    def inherited(vm: Interpreter, call: Call, callee: Unknown) -> Value:
        cls, _, method = callee.qualified_name.rpartition(".")
        receiver = next((each for each in callee.holds if isinstance(each, Instance)), None)
        if receiver and any(closure_of(receiver.cls.lookup(each)) for each in unless_defined):
            return MISSING
        if receiver and cls in classes and method == "__init__":
            vm.heap.write(receiver, _BASE, base := vm.call(table[cls], call))
            if isinstance(base, Agent):
                base.extended_by(vm, receiver)
            return None
        if not isinstance(base := model_of(receiver), Tool):
            return MISSING
        return vm.call(base if method == "__call__" else vm.attribute(base, method, call.at), call)

    table.update({f"{each}.*": inherited for each in classes})


def model_of(value: Value) -> Value:
    """That of its base, for an instance of a subclass."""
    return value.slots.get(_BASE, value) if isinstance(value, Instance) else value


def hand_over(vm: Interpreter, call: Call, name: str, *but: str) -> Unknown:
    """The framework may do anything with the arguments, but for those that are modelled."""
    named = {key: each for key, each in call.named.items() if key not in but}
    positional = [each for each in call.positional if not isinstance(each, Tool)]
    given = call._replace(positional=positional, named=named)
    return vm.call_unknown(External(call.at, name), given)


def note_run(
    vm: Interpreter,
    call: Call,
    framework: str,
    agent: Agent | Unknown,
    name: str,
    *,
    returns_pauses: bool = True,
    is_resume: bool = False,
    is_stream: bool = False,
) -> tuple[Ran, Unknown]:
    """Also gives the result, whose uses are noted. `name` is the call's qualified name."""
    tools = agent.with_members() if isinstance(agent, Agent) else []
    vm.escape([each.function for each in tools], vm.unknown(call.whole, "runs the agent's tools"))
    influences = influences_on(hand_over(vm, call, name))
    ran = Ran(
        unconditional_place(vm, call.at),
        framework,
        agent,
        Source("run", call.whole),
        describing.situation(vm),
        tuple(vm.enclosures),
        returns_pauses,
        is_resume,
        is_stream,
    )
    result = vm.tracked(ran.result, "is the result of a run")
    result.influences |= influences
    vm.events.append(ran)
    if vm.stack.root.function and isinstance(agent, Agent):
        vm.stack.endings.append(functools.partial(_note_if_stored, vm, ran))
    return ran, result


def supply_context(vm: Interpreter, call: Call, agent: Agent | Unknown, option: str) -> None:
    """A run hands the value of an option to its tools, which matters if that holds an agent."""
    given = call.named.get(option)
    held = [given, *(given.slots.values() if isinstance(given, Instance | Dict) else ())]
    if isinstance(agent, Agent) and any(isinstance(model_of(each), Agent) for each in held):
        context = describing.Record("RunContext", call.at, {option: given})
        for tool in agent.with_members():
            closure = closure_of(tool.function)
            if closure and option in closure.node.usage.read:
                tool.given = {x.name: context for x in (parameters_left(tool.function) or ())[:1]}


def _note_if_stored(vm: Interpreter, ran: Ran) -> None:
    """A later call may look at what is put in an older object."""
    for each in reached_from(vm.heap.written_to_older(vm.stack.root.began)):
        if isinstance(each, Unknown) and each.access and each.access.source is ran.result:
            ran.result.uses[Use("kept", each.access.steps, ran.place.at, ())] = None
