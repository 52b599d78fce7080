"""The values that a person fills in for a tool or a step, and what is done with them."""

from collections.abc import Iterator
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import blind_call, closure_of
from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import awaited
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Table
from wflint.evaluate.places import Place
from wflint.evaluate.types import declared
from wflint.evaluate.values import MISSING, External, Unknown, Value
from wflint.evaluate.wording import where
from wflint.facts.actions import Asking
from wflint.facts.runs import Resume
from wflint.frameworks import describing
from wflint.frameworks.agno.model import FRAMEWORK, Gate
from wflint.frameworks.pausing import unconditional_place
from wflint.frameworks.resumed import handed_on, is_bool, undecorated
from wflint.source.file import Site

TABLE = Table()


class Provided(NamedTuple):
    place: Place
    fact: Resume


class _StepInput(Model):
    __slots__ = ("data",)

    def __init__(self, answer: Unknown, others: Unknown, vm: Interpreter) -> None:
        self.data = Dict({"user_input": answer})
        self.data.admit_others(vm.heap, others)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return self.data if name == "additional_data" else vm.unknown(at, "is given by Agno")

    def escape(self, vm: Interpreter, cause: Unknown) -> tuple[Value, ...]:
        return (self.data,)


def _provide(vm: Interpreter, call: Call, method: Unknown) -> Value:
    """A tool's requirement takes a dict, and a step's takes keywords."""
    if not isinstance(method, External):
        values = call.positional[0] if call.positional else call.named.get("values")
        answer = describing.describe(vm, values or Dict(dict(call.named)))
        place, situation = unconditional_place(vm, call.at), describing.situation(vm)
        resume = Resume(where(vm, place), FRAMEWORK, situation, answer, is_alone=True)
        vm.events.append(Provided(place, resume))
    return MISSING


TABLE["*.provide_user_input"] = TABLE["*.set_user_input"] = _provide


def askings(vm: Interpreter, gate: Gate, function: Value, *, is_a_step: bool) -> Iterator[Asking]:
    inner, at = undecorated(function), gate.pause.place.at
    closure = closure_of(inner)
    if closure is None or not gate.fields:
        return
    # Agno turns the argument of a tool into the type that it is declared with.
    flags = [
        each.name
        for each in closure.node.parameters
        if each.name in gate.fields and is_bool(declared(vm, each.annotation, closure.home).kind)
    ]

    def go_on(answer: Unknown) -> Value:
        given: dict[str, Value] = {name: answer.part(name) for name in gate.fields}
        given.update({name: answer.part(name).part("as a bool") for name in flags})
        if is_a_step:
            given = {"step_input": _StepInput(answer, vm.unknown(at, "is given by Agno"), vm)}
        call = blind_call(vm, inner, at, **given)
        if is_a_step and "step_input" not in call.named:
            call = blind_call(vm, inner, at, (given["step_input"],))
        return awaited(vm.call(function, call))

    yield from handed_on(vm, gate.pause, (gate.message, *gate.fields), function, at, go_on)
