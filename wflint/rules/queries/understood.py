"""The workflows, pauses and resumes that were seen, each by its place."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from wflint.facts import Facts
from wflint.facts.actions import Asking
from wflint.facts.agents import AgentMade, AgentRun
from wflint.facts.compositions import Composition
from wflint.facts.runs import Resume, Run
from wflint.facts.values import is_none, options
from wflint.facts.workflows import Workflow
from wflint.findings import Location


class Seen(NamedTuple):
    kind: Literal["graph", "workflow", "pause", "resume"]
    at: Location
    name: str = ""
    """Tells apart the gates and breakpoints of one place."""


def understood(facts: Facts) -> frozenset[Seen]:
    return frozenset([*_workflows(facts), *_compositions(facts), *_agents(facts), *_calls(facts)])


def _workflows(facts: Facts) -> Iterator[Seen]:
    for workflow in facts.of(Workflow):
        at, stops = workflow.where.at, workflow.breakpoints
        yield Seen("graph" if workflow.framework == "langgraph" else "workflow", at)
        yield from (Seen("pause", gate.where.at, gate.tool) for gate in workflow.gates)
        yield from (Seen("pause", at, name) for name in (*stops.before, *stops.after))


def _compositions(facts: Facts) -> Iterator[Seen]:
    for whole in facts.of(Composition):
        yield Seen("workflow", whole.where.at)
        for part in whole.parts:
            pauses = (*part.gates, *(question.pause for question in part.questions))
            yield from (Seen("pause", pause.at) for pause in pauses)


def _agents(facts: Facts) -> Iterator[Seen]:
    inner = {at for agent in facts.of(AgentMade) for at in agent.inner}
    for agent in facts.of(AgentMade):
        if agent.where.at not in inner:
            yield Seen("workflow", agent.where.at)
        yield from (Seen("pause", at) for at in agent.gates)
    yield from (Seen("resume", run.where.at) for run in facts.of(AgentRun) if run.is_resume)


def _calls(facts: Facts) -> Iterator[Seen]:
    askings = (each for each in facts.of(Asking) if not (each.is_inner or each.accepts))
    yield from (Seen("pause", each.where.at) for each in askings)
    # An agent's resume is counted at its run, and not again where its answer is made.
    yield from (Seen("resume", x.where.at) for x in facts.of(Resume) if x.framework == "langgraph")
    for run in facts.of(Run):
        at, stops = run.where.at, run.breakpoints
        yield from (Seen("pause", at, name) for name in (*stops.before, *stops.after))
        if run.takes_input and not run.answers and any(map(is_none, options(run.input))):
            yield Seen("resume", at)
