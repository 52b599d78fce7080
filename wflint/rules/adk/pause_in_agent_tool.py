from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Fault
from wflint.frameworks.adk.model import SEEN_ON, Wrapped
from wflint.frameworks.adk.requests import first_request
from wflint.frameworks.pausing import fault_with_witness
from wflint.rules import Rule


def check(vm: Interpreter) -> Iterator[Fault]:
    for place, unit in vm.noted(Wrapped):
        if request := first_request(vm, unit):
            message = "AgentTool wraps an agent that can pause, so nobody is asked"
            yield fault_with_witness(RULE.code, message, place, "cannot resume it", request.pause)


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
    seen_on=SEEN_ON,
    legacy=check,
)
