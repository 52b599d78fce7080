"""The stores that servers keep pauses in."""

from typing import NamedTuple

from wflint.facts import Facts
from wflint.facts.runs import Run
from wflint.facts.workflows import StoreAssigned, Workflow
from wflint.findings import Location
from wflint.rules.queries import pausing
from wflint.rules.queries.runs import sightings_of
from wflint.rules.queries.workflows import outermost_workflows, workflow_of, workflows_outside_tests


class InMemory(NamedTuple):
    run: Run
    workflow: Workflow
    made_at: Location


def pauses_in_memory(facts: Facts) -> list[InMemory]:
    """The runs for a request that can leave a pause in a store in memory."""
    if facts.of(StoreAssigned):
        return []
    found = []
    for run in facts.derived(pausing.own_runs):
        if not (run.takes_input and run.situation.entry.is_request):
            continue
        if _may_be_a_fallback(facts, run):
            continue
        workflow = workflow_of(facts, run.workflow) or facts.derived(_pausing_if_all_in_memory)
        store = run.store if run.workflow or workflow is None else workflow.store
        if workflow and pausing.is_pausing(workflow) and store.kind == "memory" and store.origin:
            found.append(InMemory(run, workflow, store.origin.at))
    return found


def _may_be_a_fallback(facts: Facts, run: Run) -> bool:
    """Start-up code makes the same workflow on a database, and this call may get that instead."""
    if not (run.workflow and run.situation.is_picked and run.store.lifetime == "process"):
        return False
    alike = (each for each in workflows_outside_tests(facts) if each.where.at == run.workflow.at)
    return any(each.store.kind == "durable" for each in alike) and any(
        each.store.kind != "memory" and each.situation.entry == run.situation.entry
        for each in sightings_of(facts, run)
    )


def _pausing_if_all_in_memory(facts: Facts) -> Workflow | None:
    """What a run of an unknown workflow must be of, if it pauses at all."""
    own = [each for each in outermost_workflows(facts) if not each.is_in_a_test]
    kept = [each for each in own if pausing.is_pausing(each) and not each.store.is_absent]
    return kept[0] if kept and all(each.store.kind == "memory" for each in kept) else None
