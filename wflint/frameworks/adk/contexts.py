"""Calls the project's functions as ADK would, with a context that traces a person's answers."""

from collections.abc import Iterable
from typing import NamedTuple

from wflint.evaluate.blind import blind_call, closure_of
from wflint.evaluate.classes import Instance
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.sources import Source
from wflint.evaluate.types import declared
from wflint.evaluate.values import External, Unknown, Value
from wflint.frameworks.pausing import Trial, try_function, try_hosted
from wflint.frameworks.resumed import undecorated
from wflint.source.file import Site

_CLASSES = (".CallbackContext", ".Context", ".ReadonlyContext", ".ToolContext")
_NAMES = ("context", "ctx", "readonly_context", "tool_context")


class Context(Model):
    """It stands for that of the first call and that of the call after an answer alike."""

    __slots__ = ("answers", "confirmation", "inputs", "others", "rest")

    def __init__(self, vm: Interpreter, at: Site) -> None:
        self.confirmation, self.inputs = Source("answer", at), Source("answer", at)
        self.others = Source("context", at)
        """All else in it, such as the session's state."""
        self.answers = {
            "tool_confirmation": vm.tracked(self.confirmation, "is a person's answer"),
            "resume_inputs": vm.tracked(self.inputs, "holds a person's answers"),
        }
        self.rest = vm.tracked(self.others, "is given by ADK")

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return self.answers[name] if name in self.answers else vm.attribute(self.rest, name, at)

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        vm.escape([value], vm.unknown(at, "is handed to ADK"))

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return (*self.answers.values(), self.rest)


class Tried(NamedTuple):
    trial: Trial = Trial()
    context: Context | None = None


def tried(vm: Interpreter, function: Value, at: Site) -> Tried:
    if isinstance(function, Instance):
        return Tried(try_function(vm, function, at))
    if closure_of(function) is None:
        return Tried()
    key = Tried, id(function)
    if key not in vm.memo:
        name = context_parameter(vm, function)
        context = Context(vm, at) if name else None
        given: dict[str, Value] = {name: context} if name else {}

        def call() -> Value:
            node_input = vm.unknown(at, "is a node's input")
            arguments = blind_call(vm, undecorated(function), at, node_input=node_input, **given)
            return vm.call(function, arguments)

        vm.memo[key] = Tried(try_hosted(vm, function, at, call, Tried), context)
    found: Tried = vm.memo[key]
    return found


def context_parameter(vm: Interpreter, function: Value) -> str:
    """By the annotation, and else by the usual names."""
    closure = closure_of(undecorated(function))
    if closure is None:
        return ""
    for each in closure.node.parameters:
        kind = declared(vm, each.annotation, closure.home).kind
        if isinstance(kind, External) and kind.name.endswith(_CLASSES):
            return each.name
    return next((each.name for each in closure.parameters if each.name in _NAMES), "")
