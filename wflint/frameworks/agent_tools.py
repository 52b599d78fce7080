"""Calls the tools of `agents` as their framework would, to learn which of them pause."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Instance
from wflint.evaluate.functions import Closure, Partial
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Method
from wflint.evaluate.paths import Circumstances
from wflint.evaluate.places import Place
from wflint.evaluate.values import Value
from wflint.frameworks.agents import Agent, Gated, Made, Tool
from wflint.frameworks.pausing import Pause, Trial, try_function
from wflint.frameworks.swallowing import is_stopped

_MAX_NAMES = 20
_MAX_LAYERS = 4


def own_tools(vm: Interpreter, framework: str) -> Sequence[Tool]:
    made = (each for each in vm.noted(Made) if vm.is_own(each.place))
    return [each.tool for each in made if each.tool.framework == framework]


def trial_of(vm: Interpreter, tool: Tool, *, anywhere: bool = False) -> Trial:
    """Another file's tool is tried by that file, and here only if it bears on this one."""
    closure = closure_of(tool.function)
    layers = _with_wrapped(closure) if closure else []
    if not layers or not (tool.given or any(each.reaches(vm) for each in layers)):
        return Trial()
    is_near = anywhere or tool.place.at.file is vm.entry_site.file
    may_raise = (_may_raise(vm, each, tool.errors) for each in layers)
    if is_near or tool.given or any(may_raise) or _holds_an_agent(tool):
        return try_function(vm, tool.function, tool.place.at, **tool.given)
    return Trial()


def _with_wrapped(function: Closure) -> list[Closure]:
    """The inner function of a decorator holds the one that it stands for."""
    layers = [function]
    for layer in itertools.islice(layers, _MAX_LAYERS):
        slots = layer.home.slots if layer.home.function else {}
        held = (closure_of(slots.get(name)) for name in sorted(layer.node.usage.read))
        layers += [each for each in held if each and each not in layers]
    return layers


def _may_raise(vm: Interpreter, function: Closure, errors: tuple[str, ...]) -> bool:
    """Whether it names one of the errors, or a definition that leads to one."""
    if (_may_raise, errors) not in vm.memo:
        names = list(errors)
        for name in itertools.islice(names, _MAX_NAMES):
            names += sorted({each for _, each in vm.program.users(name)} - {"", *names})
        vm.memo[_may_raise, errors] = frozenset(names)
    leading: frozenset[str] = vm.memo[_may_raise, errors]
    return function.node.name in leading or not leading.isdisjoint(function.node.usage.read)


def _holds_an_agent(tool: Tool) -> bool:
    """As one that a factory or a constructor was given."""
    function, held = tool.function, list[Value]()
    if isinstance(function, Method) and isinstance(function.receiver, Instance):
        held += function.receiver.slots.values()
    elif isinstance(function, Partial):
        held += function.given.values
    elif isinstance(function, Closure) and function.home.function:
        held += map(function.home.find, function.node.usage.read)
    return any(isinstance(each, Agent) for each in held)


def own_trials(vm: Interpreter, framework: str) -> list[tuple[Tool, Trial]]:
    return [(tool, trial_of(vm, tool)) for tool in own_tools(vm, framework)]


def own_pauses(vm: Interpreter, tool: Tool, *, anywhere: bool = False) -> Iterator[Pause]:
    """Those that get out of it, without its members'."""
    if tool.gate:
        yield Pause(Place(tool.gate, (), Circumstances()), tool.framework, ())
    for event in trial_of(vm, tool, anywhere=anywhere).events:
        if isinstance(event, Gated):
            yield Pause(event.place, tool.framework, ())
        elif isinstance(event, Pause) and event.framework == tool.framework:
            yield from () if is_stopped(vm, event) else (event,)


class Stop(NamedTuple):
    pause: Pause
    is_sure: bool
    """False if it is a hook's, which may let all of an agent's calls pass."""


def first_stop(vm: Interpreter, *tools: Tool) -> Stop | None:
    """A pause of any of them or their members, and a sure one if there is one."""
    parts = [each for tool in tools for each in tool.with_members()]
    parts.sort(key=lambda each: each.kind == "hook")
    stops = (Stop(pause, each.kind != "hook") for each in parts for pause in own_pauses(vm, each))
    return next(stops, None)
