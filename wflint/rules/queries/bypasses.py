"""The edges of a graph that go around one of its approvals."""

import re
from collections.abc import Iterator

from wflint.facts.schedule import Schedule
from wflint.facts.workflows import Edge, Node

# What such a node does is most often not in the project, so only its name can tell.
_ONLY_WATCHES = re.compile(r"(?<![a-z])(log(ger|ging)?|audit|metrics|telemetry|trace)(?![a-z])")


def bypasses(schedule: Schedule) -> Iterator[tuple[Node, Edge, str]]:
    """Each with its gate, and whether its target runs "before" or "regardless of" the answer."""
    graph = schedule.graph
    stops = (*graph.breakpoints.before, *graph.breakpoints.after)
    for gate in graph.nodes:
        if gate.pause or gate.name in stops:
            yield from ((gate, edge, "regardless of") for edge in _despite(schedule, gate.name))
        if gate.pause and graph.is_complete:
            early = (*_before(schedule, gate), *_beside(schedule, gate))
            yield from ((gate, edge, "before") for edge in early)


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
