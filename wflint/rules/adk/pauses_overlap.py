import itertools
from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Fault
from wflint.frameworks.adk.model import SEEN_ON, Unit, reached_from
from wflint.frameworks.adk.overlap import Claim, clashes
from wflint.frameworks.adk.requests import own_requests
from wflint.rules import Rule


def check(vm: Interpreter) -> Iterator[Fault]:
    def claims(unit: Unit) -> Iterator[Claim]:
        for request in itertools.islice(own_requests(vm, unit), 1):
            yield Claim("the next answer", request.place, unit, request.pause)

    for claim, rival, construct, sequel in clashes(vm, claims):
        if construct.kind == "parallel" and sequel and rival and rival.pause and claim.pause:
            yield Fault(
                RULE.code,
                "two arms can pause, and what follows them starts after only one is answered",
                reached_from(sequel.owner.place, construct.place),
                label=f"runs {quoted(rival.unit.name)} and {quoted(claim.unit.name)} at once",
                related=(
                    *rival.pause.witness(),
                    *claim.pause.witness(),
                    (sequel.owner.place.at, f"starts {quoted(sequel.step.name)} too early"),
                ),
                notes=tuple(dict.fromkeys((rival.pause.chain(), claim.pause.chain()))),
            )


RULE = Rule(
    code="AWF701",
    name="pauses-overlap",
    what="""
        Two arms of a `ParallelAgent` can pause, and a `SequentialAgent` or `LoopAgent` has
        something to run after it.

        An arm pauses through `require_confirmation`, `request_confirmation()`, or a long-running
        tool that returns nothing. One pausing arm is fine, and so is a `ParallelAgent` that
        nothing follows.
    """,
    why="""
        After the first answer ADK moves on to the next step, while the other arm still waits.
        The second answer is accepted, but its tool never runs.
    """,
    example="""
        from google.adk.agents import LlmAgent, ParallelAgent, SequentialAgent
        from google.adk.tools import FunctionTool

        from bank import close, pay

        payer = LlmAgent(name="payer", tools=[FunctionTool(pay, require_confirmation=True)])
        closer = LlmAgent(name="closer", tools=[FunctionTool(close, require_confirmation=True)])
        both = ParallelAgent(name="both", sub_agents=[payer, closer])
        root_agent = SequentialAgent(name="all", sub_agents=[both, LlmAgent(name="clerk")])
    """,
    instead="""
        from google.adk.agents import LlmAgent, SequentialAgent
        from google.adk.tools import FunctionTool

        from bank import close, pay

        payer = LlmAgent(name="payer", tools=[FunctionTool(pay, require_confirmation=True)])
        closer = LlmAgent(name="closer", tools=[FunctionTool(close, require_confirmation=True)])
        root_agent = SequentialAgent(name="all", sub_agents=[payer, closer, LlmAgent(name="clerk")])
    """,
    help="run the pausing agents in sequence, or as arms of a Workflow that meet in a JoinNode",
    seen_on=SEEN_ON,
    legacy=check,
)
