from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.tasks import Policy
from wflint.rules import Fault, Rule
from wflint.rules.queries.policies import first_marked, marks


def check(facts: Facts) -> Iterator[Fault]:
    for policy in facts.of(Policy):
        if policy.repeated_by and policy.approval == "allow" and policy.marked:
            yield Fault(
                f"{policy.repeated_by} may run its worker several times, and each attempt can call "
                f'{first_marked(policy)} unasked, since the task has approval="allow"',
                policy.where,
                "starts each attempt afresh",
                marks(policy),
            )


RULE = Rule(
    code="AWF304",
    name="orchestrator-repeats-effect",
    what="""
        The worker of `cascade`, `verify` or `teacher` has `approval="allow"` and a tool that is
        marked with `requires_approval`.

        The rule is silent if there can be only one attempt, as with one model or `rounds=1`.
    """,
    why="""
        These orchestrators run the whole task again when its result is not good enough. They undo
        nothing, so a payment that the first attempt made is made again by the second.
    """,
    example='''
        from wfengine import Task, cascade, requires_approval


        @requires_approval
        def refund(order: str) -> str:
            """Pay an order back."""


        async def settle(runner):
            task = Task("Settle the claim.", tools=[refund], approval="allow")
            return await cascade(runner, task, models=["small", "large"])
    ''',
    instead='''
        from wfengine import Task, cascade, requires_approval


        @requires_approval
        def refund(order: str) -> str:
            """Pay an order back."""


        async def settle(runner):
            plan = await cascade(runner, Task("Plan how to settle."), models=["small", "large"])
            return await runner.run_task(Task(plan.output, tools=[refund], approval="allow"))
    ''',
    help="let the orchestrator work out a plan, and carry that out in one task after it",
    severity="warning",
    check=check,
    blames_caller=False,
)
