from collections.abc import Iterator, Sequence

from wflint.facts import Facts
from wflint.facts.compositions import Composition, Part
from wflint.facts.pauses import Witness
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.compositions import Claim, Holder, clashes, compositions, name_of
from wflint.rules.queries.versions import ADK


def check(facts: Facts) -> Iterator[Fault]:
    for whole in compositions(facts, "adk"):
        for claim, rival, construct, holders in clashes(whole, whole.parts[0], _answers):
            if construct.kind == "parallel" and rival and (sequel := _sequel(whole, holders)):
                owner, step = sequel
                yield Fault(
                    "two arms can pause, and what follows them starts after only one is answered",
                    construct.where.through(owner.where),
                    label=f"runs {name_of(rival.part)} and {name_of(claim.part)} at once",
                    related=(
                        *rival.detail.calls,
                        *claim.detail.calls,
                        Related(owner.where.at, f"starts {name_of(step)} too early"),
                    ),
                    notes=tuple(dict.fromkeys((rival.detail.note, claim.detail.note))),
                )


def _answers(part: Part) -> list[Claim[Witness]]:
    return [Claim("the next answer", part, each.pause) for each in part.questions[:1]]


def _sequel(whole: Composition, holders: Sequence[Holder]) -> tuple[Part, Part] | None:
    """The agent that goes on once it takes what it holds for finished, and what it starts."""
    for holder, child in reversed(holders):
        if holder.kind in ("sequence", "loop"):
            children = whole.children_of(holder)
            if following := children[child + 1 :] or (children if holder.repeats else ()):
                return holder, following[0]
        elif holder.kind != "parallel":  # A `Workflow`, for one, waits for every answer.
            break
    return None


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
    seen_on=ADK,
    check=check,
)
