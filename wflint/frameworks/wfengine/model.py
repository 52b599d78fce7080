"""The values that stand for steps and workflows, and what is noted about them."""

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

from wfengine import shape
from wflint.evaluate.arguments import Call, signature_of
from wflint.evaluate.functions import parameters_left
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Native
from wflint.evaluate.places import Place
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.wfengine.approvals import Overridden
from wflint.source.file import Site


class Origin(NamedTuple):
    """Where a node was made, and where each of its arguments stands."""

    place: Place
    arguments: Mapping[str, Site]

    def site_of(self, option: str | None) -> Site:
        return self.arguments.get(option or "", self.place.at)


class Callback:
    """Stands in a node for one of the checked code's functions."""

    def __init__(self, function: Value) -> None:
        self.function = function

    def __call__(self, *arguments: object, **named: object) -> None:
        raise AssertionError("the shape rules never call a callback")

    @property
    def __signature__(self) -> inspect.Signature | None:
        parameters = parameters_left(self.function)
        return None if parameters is None else signature_of(parameters)


class EngineClass(Native):
    """A class whose handler binds the arguments itself, as it needs the site of each."""

    __slots__ = ()

    binds = False
    is_class = True

    def call(self, vm: Interpreter, call: Call) -> Value:
        return self.handler(vm, call)


class Made(Model):
    """A step, a `Retry` or a committed workflow: the engine's object, and how it was asked for."""

    __slots__ = ("arguments", "classes", "made")

    def __init__(self, made: Any, maker: Value, arguments: Mapping[str, Value]) -> None:
        self.made = made
        self.classes = (maker,)
        self.arguments = arguments

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in self.arguments:
            return self.arguments[name]
        default = getattr(self.made, name, self)
        is_constant = isinstance(default, str | int | float | None)
        return default if is_constant else vm.unknown(at, "is an attribute that is not followed")

    def replaced(self, vm: Interpreter, changes: Call) -> Value:
        vm.events.append(Overridden(vm.branch_place(changes.at), self.arguments))
        return vm.call(self.classes[0], changes._replace(named={**self.arguments, **changes.named}))


class StepMade(NamedTuple):
    place: Place
    step: shape.AnyStep[Any]


class FormGiven(NamedTuple):
    place: Place
    step: shape.AnyStep[Any]
    schema: Value


class Committed(NamedTuple):
    place: Place
    draft: shape.CommittedWorkflow
    workflow: shape.CommittedWorkflow | None
    violations: list[shape.Violation]
    is_deliberate: bool = False
    """The code expects the commit to fail."""
    is_in_loose_lambda: bool = False
    """It is reached from a lambda that nothing is seen to call, such as a test's parameter."""


class Unresolved(NamedTuple):
    """A part of a workflow that is not known under any condition."""

    place: Place
    part: str
    value: Unknown
