"""Tries what a node or a router is given to run, as LangGraph would call it."""

from collections.abc import Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import blind_call
from wflint.evaluate.choices import options_of
from wflint.evaluate.classes import Instance
from wflint.evaluate.functions import Closure, Wrapped, awaited
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.iterators import OnePass
from wflint.evaluate.native import Method, Native
from wflint.evaluate.sources import Source
from wflint.evaluate.values import Choice, Gap, Value, alternatives, join, possible_items
from wflint.frameworks.langgraph.model import Runnable
from wflint.frameworks.langgraph.tools import Tool, ToolNode
from wflint.frameworks.pausing import Pause, Trial, try_hosted
from wflint.source.file import Site


class NodeTrial(NamedTuple):
    trial: Trial
    state: Source


def try_node(vm: Interpreter, action: Value, at: Site) -> NodeTrial:
    """Its first argument is the graph's state, whose uses are noted."""
    function = action.function if isinstance(action, Tool) else action
    key = try_node, id(function)
    state: Source = vm.memo.setdefault(key, Source("state", at))

    def call() -> Value:
        return call_node(vm, action, at, vm.tracked(state, "is the state of a graph"))

    is_followed = not isinstance(function, Runnable | ToolNode) and any(
        isinstance(each, Model) for each in alternatives(function)
    )
    return NodeTrial(try_hosted(vm, function, at, call, "node") if is_followed else Trial(), state)


def call_node(vm: Interpreter, action: Value, at: Site, state: Value) -> Value:
    function = action.function if isinstance(action, Tool) else action
    if isinstance(function, Choice) and (options := options_of(function)):
        # Each has parameters of its own. One under an optional decorator need be run only once.
        distinct = (
            each for each in options if type(each) is not Wrapped or each.function not in options
        )
        calls = [_calling(each, state) for each in distinct]
        return vm.call(join(calls, function, call_node), Call(at, at))
    callee = vm.attribute(function, "__call__", at) if isinstance(function, Instance) else function
    given = blind_call(vm, as_declared(callee), at)
    first, *others = given.positional or [None]
    rest = [first, *others] if isinstance(first, Gap) else others
    returned = awaited(vm.call(callee, given._replace(positional=[state, *rest])))
    return _last_yielded(vm, returned, at) if isinstance(returned, OnePass) else returned


def _calling(action: Value, state: Value) -> Native:
    return Native("node", lambda vm, call: call_node(vm, action, call.at, state))


def _last_yielded(vm: Interpreter, generator: OnePass, at: Site) -> Value:
    """That is the update of a node that is a generator."""
    options = list(possible_items(generator.items[-1:]))
    return join(options, vm.unknown(at, "is a generator").as_lost()) if options else None


def as_declared(function: Value) -> Value:
    """LangGraph goes by the signature of what a decorator wraps."""
    if isinstance(function, Method):
        return Method(as_declared(function.function), function.receiver)
    if isinstance(function, Closure) and "__wrapped__" in function.slots:
        return as_declared(function.slots["__wrapped__"])
    return function


def pauses_of(vm: Interpreter, action: Value, at: Site) -> Sequence[Pause]:
    options = alternatives(action)
    if any(isinstance(each, Runnable | ToolNode) for each in options):
        found = (each.pauses(vm) for each in options if isinstance(each, Runnable | ToolNode))
        return [pause for pauses in found for pause in pauses]
    return try_node(vm, action, at).trial.pauses


def name_of(vm: Interpreter, action: Value, at: Site) -> Value:
    """What a node is called that is given no name."""
    if isinstance(action, Runnable | ToolNode | Tool):
        return action.name
    if isinstance(action, Instance) and action.has("__name__") is False:
        return action.cls.name
    return vm.attribute(action, "__name__", at)
