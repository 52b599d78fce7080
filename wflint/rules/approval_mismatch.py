from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.tasks import Policy
from wflint.rules import Fault, Rule
from wflint.rules.queries.policies import first_marked, marks


def check(facts: Facts) -> Iterator[Fault]:
    policies = [each for each in facts.of(Policy) if not each.repeated_by]
    # One factory may make several steps, of which only some are given a marked tool.
    used = {each.where.at for each in policies if each.marked}
    for policy in policies:
        if policy.approval is None and policy.marked:
            yield Fault(
                f"{policy.owner} has {first_marked(policy)}, which requires approval, but sets no "
                "`approval`, so each call is denied and nobody is asked",
                policy.where,
                'the default is approval="deny"',
                marks(policy),
                help='set approval="durable" to ask a person, or "deny" if that is meant',
            )
        elif (
            policy.approval == "durable" and policy.are_all_unmarked and policy.where.at not in used
        ):
            yield Fault(
                f'{policy.owner} sets approval="durable", but none of its tools requires '
                "approval, so they all run and nobody is asked",
                policy.where,
                "holds only for marked tools",
            )


RULE = Rule(
    code="AWF303",
    name="approval-mismatch",
    what="""
        A step or a task has `approval="durable"` and tools, but none is marked with
        `requires_approval`. Or it has a marked tool, and leaves `approval` unset.

        The rule is silent for tools that it cannot see into, such as a toolset's, and for a task
        with `review` or `read_only`.
    """,
    why="""
        It takes both to ask a person: the mark says which tools wait, and the policy says what
        they wait for. Without the mark, the tool runs unasked. Without the policy, every call of
        it is denied.
    """,
    example='''
        from wfengine import AgentStep


        def refund(order: str) -> str:
            """Pay an order back."""


        settle = AgentStep("settle", prompt="Settle the claim.", tools=[refund], approval="durable")
    ''',
    instead='''
        from wfengine import AgentStep, requires_approval


        @requires_approval
        def refund(order: str) -> str:
            """Pay an order back."""


        settle = AgentStep("settle", prompt="Settle the claim.", tools=[refund], approval="durable")
    ''',
    help="mark the tools that must wait with @requires_approval",
    severity="warning",
    check=check,
    blames_caller=False,
)
