"""Describes graphs for `wflint graph`."""

from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.langgraph.graphs import Graph, pauses_of
from wflint.frameworks.langgraph.model import END, START, Node
from wflint.frameworks.langgraph.nodes import own_graphs
from wflint.frameworks.langgraph.schedule import schedule_of
from wflint.outline import Edge, Part

_ENDS = {START: "START", END: "END"}


def workflows(vm: Interpreter) -> Iterator[Part]:
    return (_graph(vm, graph, "graph", "") for graph in own_graphs(vm))


def describe(vm: Interpreter, value: Value) -> Part | None:
    return _graph(vm, value, "graph", "") if isinstance(value, Graph) else None


def _graph(vm: Interpreter, graph: Graph, name: str, path: str) -> Part:
    schedule, layout = schedule_of(vm, graph), graph.layout
    shared: dict[str, str] = {}
    for step in schedule.steps():
        for own, count in step.names.items():
            others = ", ".join(other for other in step.names if other != own)
            if count > 1 or others:
                shared.setdefault(
                    own, "runs once for each Send" if count > 1 else f"shares a step with {others}"
                )
    edges = [
        (source, edge.target, "waits for all" * (len(edge.sources) > 1))
        for edge in layout.edges
        for source in edge.sources
    ]
    for source, routes in schedule.routes.items():
        edges += [
            (source, each.name, "Send" if each.sent_at else "if chosen")
            for route in routes
            for each in route
        ]
    return Part(
        "graph",
        name,
        path,
        graph.place.at.location(),
        unknown=None
        if layout.is_complete
        else "some of its nodes or edges are not known from source",
        children=tuple(
            _node(vm, node, path)._replace(overlap=shared.get(node.name))
            for node in layout.nodes.values()
        ),
        edges=tuple(
            Edge(_ENDS.get(a, a), _ENDS.get(b, b), label) for a, b, label in dict.fromkeys(edges)
        ),
    )


def _node(vm: Interpreter, node: Node, parent: str) -> Part:
    path, at = f"{parent}/{node.name}".lstrip("/"), node.place.at.location()
    if isinstance(node.action, Graph):
        return _graph(vm, node.action, node.name, path)._replace(placed_at=at)
    unknown = node.action.reason if isinstance(node.action, Unknown) else None
    return Part(
        "node",
        node.name,
        path,
        at,
        pauses=("interrupt",) * bool(pauses_of(vm, node)),
        unknown=unknown,
    )
