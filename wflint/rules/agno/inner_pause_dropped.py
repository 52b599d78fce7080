from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Fault
from wflint.frameworks.agno.executors import trial_of
from wflint.frameworks.agno.model import SEEN_ON, Hosted, Ran, is_own
from wflint.frameworks.pausing import fault_with_witness
from wflint.rules import Rule

_LOOKS_AT_THE_PAUSE = (
    r"is_paused|[.\"'](\w*requirements|status|\w+_requiring_\w+|tools_awaiting\w+)\b"
    r"|continue_run|RunPaused|[a-z]Paused|_paused\b"
)
_MESSAGE = "an executor or tool runs something that can pause, and never looks at the pause"


def check(vm: Interpreter) -> Iterator[Fault]:
    for handed, function in vm.noted(Hosted):
        if not is_own(vm, handed):
            continue
        trial = trial_of(vm, function, handed.at)
        for run in trial.events:
            if not isinstance(run, Ran) or run.result.is_handed_on:
                continue
            if not trial.mentions(_LOOKS_AT_THE_PAUSE):
                place = run.place._replace(callers=(*handed.callers, *run.place.callers))
                label = "returns early instead of pausing the outer run"
                yield fault_with_witness(RULE.code, _MESSAGE, place, label, run.result.pause, 1)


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
    seen_on=SEEN_ON,
    legacy=check,
)
