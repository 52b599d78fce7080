from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Fault
from wflint.frameworks.agno.gates import Erased
from wflint.frameworks.agno.model import SEEN_ON
from wflint.frameworks.pausing import fault_with_witness
from wflint.rules import Rule


def check(vm: Interpreter) -> Iterator[Fault]:
    for place, gate in vm.noted(Erased):
        message = (
            f"`human_review=` drops the `{gate.option}` gate that `@pause` put on the executor"
        )
        yield fault_with_witness(RULE.code, message, place, "replaces all of `@pause`", gate.pause)


RULE = Rule(
    code="AWF602",
    name="gate-erased",
    what="""
        An Agno step's `human_review=` leaves out a gate that `@pause` put on its executor.

        A `HumanReview` that spells the option out, even as `False`, is taken to mean it.
    """,
    why="""
        `human_review=` replaces what `@pause` asked for instead of adding to it. Setting only
        `on_error` or a timeout there removes the gate, and the step runs without asking.
    """,
    example="""
        from agno.workflow import HumanReview, Step, pause


        @pause(requires_confirmation=True)
        def wire_money(step_input): ...


        review = HumanReview(on_error="fail")
        wire = Step(executor=wire_money, human_review=review)
    """,
    instead="""
        from agno.workflow import HumanReview, Step


        def wire_money(step_input): ...


        review = HumanReview(on_error="fail", requires_confirmation=True)
        wire = Step(executor=wire_money, human_review=review)
    """,
    help="ask for the gate in the HumanReview",
    seen_on=SEEN_ON,
    legacy=check,
)
