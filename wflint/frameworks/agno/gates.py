"""The ways to ask for a gate on a step: `HumanReview` and `@pause`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import Closure
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.paths import Circumstances
from wflint.evaluate.places import Place
from wflint.evaluate.values import Choice, Value
from wflint.frameworks.agno.model import FRAMEWORK, Gate
from wflint.frameworks.pausing import Pause
from wflint.source.file import Site

TABLE = Table()

_STEP_GATES = (
    "requires_confirmation",
    "requires_user_input",
    "requires_output_review",
    "requires_iteration_review",
)
_DECORATION = "<pause>"


@dataclass(eq=False)
class Review(Model):
    gates: Sequence[Gate]
    options: Mapping[str, Value] | None
    """None if some are not known by name."""


class Replaced(NamedTuple):
    """A gate of `@pause`, and the options of the `human_review` that stands in for it."""

    place: Place
    gate: Gate
    given: frozenset[str]


def gate_at(option: str, at: Site) -> Gate:
    return Gate(option, Pause(Place(at, (), Circumstances()), FRAMEWORK, ()))


def gates_in(vm: Interpreter, call: Call, options: Sequence[str] = _STEP_GATES) -> list[Gate]:
    """Those of `options` that the call surely switches on."""
    gates = [
        gate_at(option, call.sites.get(option, call.at))
        for option in options
        if vm.decide(call.named.get(option), call.at) is True
    ]
    fields, message = _fields(call), call.named.get("user_input_message")
    return [
        each._replace(fields=fields, message=message) if each.option == _STEP_GATES[1] else each
        for each in gates
    ]


def _fields(call: Call) -> tuple[str, ...]:
    """A tool lists their names, and a step describes each."""
    given = call.named.get("user_input_fields") or call.named.get("user_input_schema")
    names = (
        each.slots.get("name") if isinstance(each, Dict) else each
        for each in (given.items if isinstance(given, List) else ())
    )
    return tuple(each for each in names if isinstance(each, str))


@TABLE.handles("agno.workflow.UserInputField", "agno.workflow.types.UserInputField")
def _field(vm: Interpreter, call: Call, /, name: Value, *given: Value, **options: Value) -> Value:
    return Dict({**options, "name": name})


def review_of(vm: Interpreter, call: Call) -> Value:
    review = vm.paths.known.refine(call.named.get("human_review"))
    if isinstance(review, Choice):
        vm.demand(review)
    return review


def own_gates(vm: Interpreter, call: Call) -> Sequence[Gate]:
    """Before version 3, steps and containers took the options of `HumanReview` themselves."""
    review = review_of(vm, call)
    if review is None:
        return gates_in(vm, call)
    return review.gates if isinstance(review, Review) else ()


def decoration_of(function: Value) -> Review | None:
    function = function.function if isinstance(function, Method) else function
    found = function.slots.get(_DECORATION) if isinstance(function, Closure) else None
    return found if isinstance(found, Review) else None


@TABLE.handles("agno.workflow.HumanReview", "agno.workflow.types.HumanReview")
def _review(
    vm: Interpreter, call: Call, /, requires_confirmation: Value = None, **options: Value
) -> Review:
    if call.positional:
        call = call._replace(named={**call.named, _STEP_GATES[0]: requires_confirmation})
    return Review(gates_in(vm, call), None if call.more_named else call.named)


@TABLE.handles("agno.workflow.pause", "agno.workflow.decorators.pause")
def _pause(vm: Interpreter, call: Call, /, name: Value = None, **options: Value) -> Value:
    review = Review(gates_in(vm, call), {**options, "name": name})
    return Method(Native("pause", _decorate), review)


def _decorate(vm: Interpreter, call: Call, review: Review, function: Value, /) -> Value:
    if isinstance(function, Closure):
        vm.heap.write(function, _DECORATION, review)
    return function
