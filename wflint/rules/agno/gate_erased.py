from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.compositions import GateReplaced
from wflint.rules import Fault, Rule
from wflint.rules.queries.versions import AGNO


def check(facts: Facts) -> Iterator[Fault]:
    for where, framework, option, gate, given in facts.of(GateReplaced):
        # An option that is spelled out, even as False, is a decision and no oversight.
        if framework == "agno" and option not in given:
            message = f"`human_review=` drops the `{option}` gate that `@pause` put on the executor"
            yield Fault(
                message, where, "replaces all of `@pause`", gate.calls, (gate.note,), option
            )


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
    seen_on=AGNO,
    check=check,
)
