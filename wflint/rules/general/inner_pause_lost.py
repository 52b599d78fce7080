from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.pauses import InnerRun
from wflint.rules import Fault, Rule
from wflint.rules.queries.inner_runs import lost_inner_pauses
from wflint.rules.queries.versions import ADK, OPENAI_AGENTS, PYDANTIC_AI, STRANDS

_WITH_A_CODE_OF_THEIR_OWN = {"agno", "langgraph"}


def check(facts: Facts) -> Iterator[Fault]:
    frameworks = {each.framework for each in facts.of(InnerRun)}
    for run in lost_inner_pauses(facts, *frameworks - _WITH_A_CODE_OF_THEIR_OWN):
        can = "can pause" if run.is_sure else "has a hook that may pause"
        yield Fault(
            f"this runs an agent that {can}, and takes its pause for a finished result",
            run.where,
            "returns early instead of pausing the outer run",
            run.pause.calls,
            is_guess=not run.is_sure or run.may_be_made_up_for,
            help=run.advice,
        )


RULE = Rule(
    code="AWF809",
    name="inner-pause-lost",
    what="""
        A tool or a custom agent runs an agent that can pause, and never looks at whether that run
        paused.

        Reading the part of the result that shows a pause counts as looking, and so does handing
        the result to code that the linter cannot read. Agno and LangGraph have codes of their own
        for this fault. A custom agent of ADK's that passes the events on is reported only if it
        then goes on, and with a warning if it only goes on to other agents.
    """,
    why="""
        The inner run returns its pause as a value. The outer model reads that as an answer, so
        nobody is asked and the work is reported as done.
    """,
    example="""
        from agents import Agent, Runner, function_tool
        from shop import payments

        payer = Agent("payer", tools=[function_tool(payments.refund, needs_approval=True)])


        @function_tool
        async def ask_payer(request: str) -> str:
            return (await Runner.run(payer, request)).final_output


        boss = Agent("boss", tools=[ask_payer])
    """,
    instead="""
        from agents import Agent, function_tool
        from shop import payments

        payer = Agent("payer", tools=[function_tool(payments.refund, needs_approval=True)])
        boss = Agent("boss", tools=[payer.as_tool("ask_payer", "Pays refunds.")])
    """,
    help="pass the pause on to the outer run, or decide it here",
    seen_on=f"{ADK}, {PYDANTIC_AI}, {OPENAI_AGENTS} and {STRANDS}",
    check=check,
    blames_caller=False,
)
