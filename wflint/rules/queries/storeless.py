"""Finds the workflows that are resumed, or may be, and have no store."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from wflint.facts import Facts
from wflint.facts.runs import Run
from wflint.facts.values import is_none, options
from wflint.facts.workflows import Reference, StoreAssigned, Workflow
from wflint.findings import Location
from wflint.rules.queries.pausing import stops
from wflint.rules.queries.runs import outermost_runs, sightings_of
from wflint.rules.queries.serving import may_be_served
from wflint.rules.queries.workflows import outermost_workflows, workflow_of


class Storeless(NamedTuple):
    resume: Run
    workflow: Reference
    is_resumed: Literal["surely", "likely", "perhaps"]
    """Less than surely if the same call may get a workflow that has a store instead."""


def resumes(facts: Facts) -> list[Run]:
    runs = (run for run in facts.derived(outermost_runs) if run.takes_input)
    return [run for run in runs if run.answers or _goes_on_without_input(facts, run)]


def _goes_on_without_input(facts: Facts, run: Run) -> bool:
    """Where nothing pauses, an input that is only sometimes None is more likely a failure."""
    blanks, workflow = list(map(is_none, options(run.input))), workflow_of(facts, run.workflow)
    return any(blanks) and (all(blanks) or workflow is None or may_need_a_store(workflow))


def given_a_store_later(facts: Facts) -> set[Location | None]:
    """None stands for a workflow that is not known."""
    return {each.workflow.at if each.workflow else None for each in facts.of(StoreAssigned)}


def may_get_a_store(facts: Facts, workflow: Reference) -> bool:
    return not facts.derived(given_a_store_later).isdisjoint((None, workflow.at))


def is_given_a_store(facts: Facts, workflow: Reference) -> bool:
    return workflow.at in facts.derived(given_a_store_later)


def storeless(facts: Facts) -> list[Storeless]:
    return list(_storeless(facts))


def _storeless(facts: Facts) -> Iterator[Storeless]:
    for run in facts.derived(resumes):
        if not (run.workflow and run.store.is_absent and _is_on_a_thread(facts, run)):
            continue
        # One way of making the graph may be meant for runs that never come here.
        kept = [
            each
            for each in sightings_of(facts, run)
            if each.workflow and not each.store.is_absent and _may_stand_in(facts, each, run)
            if each.where == run.where
            or (each.store.kind != "unknown" and not each.situation.entry.is_test)
            or _is_seen_from_further_out(each, run)
        ]
        if may_get_a_store(facts, run.workflow):
            yield Storeless(run, run.workflow, "perhaps")
        elif kept:
            yield Storeless(
                run, run.workflow, "likely" if _is_left_out(facts, run, kept) else "perhaps"
            )
        else:
            yield Storeless(run, run.workflow, "surely")


def _is_seen_from_further_out(other: Run, run: Run) -> bool:
    """A handler that calls a function knows more of start-up than that function does alone."""
    own = run.situation.entry
    return other.situation.entry.is_request and own.kind == "function" and not own.host


def _is_on_a_thread(facts: Facts, run: Run) -> bool:
    """No input, and a config that is not known, can only be meant to go past a breakpoint."""
    if run.answers or run.thread is not None:
        return True
    workflow = workflow_of(facts, run.workflow)
    return bool(run.config.others and is_none(run.input) and workflow and stops(workflow))


def _may_stand_in(facts: Facts, other: Run, run: Run) -> bool:
    """Unless this one pauses and the other is seen to be different, as in a registry of agents."""
    one, own = workflow_of(facts, other.workflow), workflow_of(facts, run.workflow)
    if not (one and own and own.pause):
        return True
    if not one.pause:
        return may_need_a_store(one) or one.where.at == own.where.at
    return one.kind == own.kind and one.pause.at == own.pause.at


def _is_left_out(facts: Facts, run: Run, kept: list[Run]) -> bool:
    """Its maker has a store at hand, and nothing shows that this workflow can do without."""
    workflow = workflow_of(facts, run.workflow)
    is_another = all(
        each.workflow and workflow and each.workflow.at != workflow.where.at for each in kept
    )
    return bool(run.store.passed_over and is_another and workflow and may_need_a_store(workflow))


def may_need_a_store(workflow: Workflow) -> bool:
    return workflow.may_pause or not workflow.is_complete


def pausing_workflow_if_none_has_a_store(facts: Facts) -> Workflow | None:
    own = [each for each in outermost_workflows(facts) if not each.is_in_a_test]
    pausing = [each for each in own if each.may_pause]
    if not all(each.store.is_absent for each in own):
        return None
    is_any_served = any(may_be_served(facts, each) for each in pausing)
    return pausing[0] if pausing and not is_any_served else None
