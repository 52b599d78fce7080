from collections.abc import Iterator

from wflint.facts import Facts
from wflint.rules import Fault, Rule
from wflint.rules.queries.inner_runs import lost_inner_pauses
from wflint.rules.queries.versions import AGNO

_MESSAGE = "an executor or tool runs something that can pause, and never looks at the pause"
_LABEL = "returns early instead of pausing the outer run"


def check(facts: Facts) -> Iterator[Fault]:
    for run in lost_inner_pauses(facts, "agno"):
        yield Fault(_MESSAGE, run.where, _LABEL, run.pause.calls, (run.pause.note,))


RULE = Rule(
    code="AWF603",
    name="inner-pause-dropped",
    what="""
        An Agno executor or tool runs an agent, team or workflow that has a gate, and never looks
        at whether that run paused.

        Reading `is_paused`, `status` or the run's requirements counts as looking, and so does
        handing the result to code that the linter cannot read.
    """,
    why="""
        The inner run returns its pause as an ordinary result. The step completes, nobody is
        asked, and later steps go on as if the gated action had happened. Returning the result,
        or yielding its events, does not pause the outer run either.
    """,
    example="""
        from agno.agent import Agent
        from agno.tools import tool
        from agno.workflow import Step, StepOutput, Workflow


        @tool(requires_confirmation=True)
        def wire_money(): ...


        def pay(step_input):
            return StepOutput(content=payer.run(step_input.input).content)


        payer = Agent(tools=[wire_money])
        flow = Workflow(steps=[Step(name="pay", executor=pay)])
    """,
    instead="""
        from agno.agent import Agent
        from agno.tools import tool
        from agno.workflow import Step, Workflow


        @tool(requires_confirmation=True)
        def wire_money(): ...


        payer = Agent(tools=[wire_money])
        flow = Workflow(steps=[Step(name="pay", agent=payer)])
    """,
    help="give the agent to the step or the team itself, or check `is_paused` on the result",
    seen_on=AGNO,
    check=check,
)
