"""The edges of a graph that go around one of its approvals."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from wflint.facts.schedule import Schedule
from wflint.facts.workflows import END, Edge, Node

# What such a node does is most often not in the project, so only its name can tell.
_ONLY_WATCHES = re.compile(r"(?<![a-z])(log(ger|ging)?|audit|metrics|telemetry|trace)(?![a-z])")


class Bypass(NamedTuple):
    gate: Node
    edge: Edge
    guarded: str
    """The node that runs too soon, or whatever the answer is."""
    when: Literal["before", "regardless of"]
    is_spare: bool = False
    """The gate's own choice leads there too, so the edge can go."""


def bypasses(schedule: Schedule) -> Iterator[Bypass]:
    graph = schedule.graph
    stops = (*graph.breakpoints.before, *graph.breakpoints.after)
    for gate in graph.nodes:
        if gate.pause or gate.name in stops:
            for edge in _despite(schedule, gate.name):
                yield Bypass(gate, edge, edge.target, "regardless of", is_spare=True)
            for edge in _despite_an_end(schedule, gate.name):
                yield Bypass(gate, edge, edge.target, "regardless of")
        if gate.pause and graph.is_complete:
            early = (*_before(schedule, gate), *_beside(schedule, gate))
            yield from (Bypass(gate, edge, edge.target, "before") for edge in early)
            yield from _routed_past(schedule, gate)


def _routed_past(schedule: Schedule, gate: Node) -> Iterator[Bypass]:
    """A node chooses between the gate and what follows it, but has a fixed edge to the gate too."""
    for edge in schedule.graph.edges:
        is_to_gate = edge.target == gate.name and len(edge.sources) == 1
        chosen = _chosen_by(schedule, edge.sources[0]) if is_to_gate else set()
        for name in schedule.following(gate.name) if gate.name in chosen else ():
            is_other = name in chosen and name not in (gate.name, *edge.sources)
            if is_other and name in schedule.nodes and _may_act(schedule.nodes[name]):
                yield Bypass(gate, edge, name, "before")


def _chosen_by(schedule: Schedule, source: str) -> set[str]:
    """The nodes that some of the decisions after a node lead to, and others do not."""
    # To name no node is to leave it to the fixed edges, which is no refusal.
    routes = [{each.name for each in route} for route in schedule.routes.get(source, ()) if route]
    return set.union(*routes) - set.intersection(*routes) if routes else set()


def _despite(schedule: Schedule, gate: str) -> Iterator[Edge]:
    """A fixed edge is taken besides whatever a node decides."""
    chosen = _chosen_by(schedule, gate) & schedule.nodes.keys()
    return (
        each for each in schedule.graph.edges if each.sources == (gate,) and each.target in chosen
    )


def _despite_an_end(schedule: Schedule, gate: str) -> Iterator[Edge]:
    """It goes to END on some answers, and leaves the others to a fixed edge, which all take."""
    routes = {tuple(each.name for each in route) for route in schedule.routes.get(gate, ())}
    edges = (each for each in schedule.graph.edges if each.sources == (gate,))
    for edge in edges if routes == {(END,), ()} else ():
        if edge.target in schedule.nodes and _may_act(schedule.nodes[edge.target]):
            yield edge


def _beside(schedule: Schedule, gate: Node) -> Iterator[Edge]:
    """A node sends the run to the gate, but also has a fixed edge to what follows the gate."""
    for edge in schedule.graph.edges:
        routes = schedule.routes.get(edge.sources[0], ()) if len(edge.sources) == 1 else ()
        is_choice = any(each.name == gate.name for route in routes for each in route)
        follows = edge.target in schedule.following(gate.name) and edge.target in schedule.nodes
        is_other = edge.target != gate.name and edge.sources != (gate.name,)
        if is_choice and follows and is_other and _may_act(schedule.nodes[edge.target]):
            yield edge


def _before(schedule: Schedule, gate: Node) -> Iterator[Edge]:
    """Another edge starts what follows the gate, while the gate is still to come."""
    following = _chosen_by(schedule, gate.name) | {
        edge.target for edge in schedule.graph.edges if edge.sources == (gate.name,)
    }
    guarded = {
        name
        for name in following & schedule.nodes.keys()
        if _may_act(schedule.nodes[name]) and gate.name not in schedule.reachable([name])
    }
    for step in schedule.steps if guarded else ():
        for edge in step.edges:
            is_early = edge.target in guarded and gate.name not in step.done
            if is_early and gate.name in schedule.reachable(step.names, by_fixed_edges=True):
                yield edge


def _may_act(node: Node) -> bool:
    """Before the nodes that lead to it are all done."""
    return not node.is_deferred and not _ONLY_WATCHES.search(node.name)
