from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.compositions import AgentAsTool
from wflint.facts.versions import Release
from wflint.rules import Fault, Rule
from wflint.rules.queries.versions import ADK, in_words, older_than

_HAS_MODES = Release("google-adk", (2, 0, 0))


def check(facts: Facts) -> Iterator[Fault]:
    for where, framework, pause in facts.of(AgentAsTool):
        if framework == "adk" and pause:
            message = "AgentTool wraps an agent that can pause, so nobody is asked"
            fault = Fault(message, where, "cannot resume it", pause.calls, (pause.note,))
            if version := older_than(facts, where, _HAS_MODES):
                advice = f"list it in sub_agents, without a mode: {in_words(version)} has none"
                yield fault._replace(help=advice)
            else:
                assumed = f"the help assumes {_HAS_MODES} or later"
                yield fault._replace(notes=(*fault.notes, assumed))


RULE = Rule(
    code="AWF703",
    name="pause-in-agent-tool",
    what="""
        `AgentTool` wraps an agent that can pause, itself or through one of its sub-agents.

        It pauses through `require_confirmation`, `request_confirmation()`, or a long-running
        tool that returns nothing.
    """,
    why="""
        `AgentTool` runs the agent in a session of its own, which nobody can resume. The request
        never reaches a person, the tool never runs, and the calling model gets an error as text.
    """,
    example="""
        from google.adk.agents import LlmAgent
        from google.adk.tools import AgentTool, FunctionTool

        from bank import pay

        payer = LlmAgent(name="payer", tools=[FunctionTool(pay, require_confirmation=True)])
        root_agent = LlmAgent(name="boss", tools=[AgentTool(agent=payer)])
    """,
    instead="""
        from google.adk.agents import LlmAgent
        from google.adk.tools import FunctionTool

        from bank import pay

        tool = FunctionTool(pay, require_confirmation=True)
        payer = LlmAgent(name="payer", mode="single_turn", tools=[tool])
        root_agent = LlmAgent(name="boss", sub_agents=[payer])
    """,
    help='make it a sub-agent with mode="single_turn"',
    seen_on=ADK,
    check=check,
)
