"""Finds the workflow that a fact refers to."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

from wflint.facts import Facts
from wflint.facts.schedule import Schedule
from wflint.facts.workflows import Node, Reference, Store, Workflow
from wflint.findings import Location

Subject = TypeVar("Subject", bound=Hashable)
Flaw = TypeVar("Flaw")


def workflow_of(facts: Facts, reference: Reference | None) -> Workflow | None:
    """A factory makes many in one place. The one that was made by the same calls is meant."""
    if reference is None:
        return None

    def likeness(workflow: Workflow) -> int:
        pairs = zip(reversed(workflow.where.callers), reversed(reference.callers), strict=False)
        return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))

    return max(facts.derived(_by_place)[reference.at], key=likeness, default=None)


def places_of(facts: Facts, workflow: Workflow) -> frozenset[Location]:
    """Where it is made: each handler may make its own of the same parts, on the same store."""
    alike = facts.derived(_by_parts).get(_parts(workflow), ())
    sharing = (each for each in alike if _may_be_one(each.store, workflow.store))
    return frozenset([workflow.where.at, *(each.where.at for each in sharing)])


def _may_be_one(store: Store, other: Store) -> bool:
    if store.is_absent or other.is_absent:
        return False
    made = {each.origin and each.origin.at for each in (store, other)}
    return len(made) == 1 or "memory" not in (store.kind, other.kind)


def outermost_workflows(facts: Facts) -> list[Workflow]:
    """Those that no node or tool is seen to be, or to run."""
    workflows = facts.of(Workflow)
    inner = {reference.at for each in workflows for reference in each.inner}
    return [each for each in workflows if each.where.at not in inner]


def with_inner(facts: Facts, workflow: Workflow) -> list[Workflow]:
    found = [workflow]
    for each in found:
        inner = (workflow_of(facts, reference) for reference in each.inner)
        found += [one for one in inner if one and not any(one is other for other in found)]
    return found


def runs_calls_together(graph: Workflow, node: Node) -> bool:
    """Whether a node may get several calls of tools. One `Send` a call gives each its own."""
    targets = (each for decision in graph.decisions for route in decision.routes for each in route)
    is_sent_to = any(each.is_sent and each.name == node.name for each in targets)
    return bool(node.tools) and not is_sent_to and not graph.calls_one_tool_a_turn


def workflows_outside_tests(facts: Facts) -> list[Workflow]:
    """A test often builds only a part of a graph, around stand-ins."""
    return [each for each in facts.of(Workflow) if not each.is_in_a_test]


def schedule_of(facts: Facts, graph: Workflow) -> Schedule:
    schedules = facts.derived(_schedules)
    if id(graph) not in schedules:
        schedules[id(graph)] = Schedule(graph)
    return schedules[id(graph)]


def _schedules(facts: Facts) -> dict[int, Schedule]:
    return {}


def _parts(workflow: Workflow) -> frozenset[Hashable]:
    return frozenset([*(e.name for e in workflow.nodes), *(e.name for e in workflow.tools)])


def _by_parts(facts: Facts) -> defaultdict[frozenset[Hashable], list[Workflow]]:
    workflows = defaultdict(list)
    for workflow in workflows_outside_tests(facts):
        if parts := _parts(workflow):
            workflows[parts].append(workflow)
    return workflows


def _by_place(facts: Facts) -> defaultdict[Location, list[Workflow]]:
    workflows = defaultdict(list)
    for workflow in facts.of(Workflow):
        workflows[workflow.where.at].append(workflow)
    return workflows


def faults_in_every_graph(
    sightings: Iterable[tuple[Subject, Flaw | None]],
) -> list[tuple[Subject, Flaw]]:
    """One function or call may serve several graphs, and is right if it is right for any of them.

    A sighting is of one subject, such as a name at a place, in one graph, with what is wrong there.
    """
    sightings = list(sightings)
    right = {subject for subject, flaw in sightings if flaw is None}
    return [(each, flaw) for each, flaw in sightings if flaw is not None and each not in right]
