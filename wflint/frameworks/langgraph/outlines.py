"""Describes graphs for `wflint graph`."""

from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Unknown, Value
from wflint.facts.schedule import Schedule
from wflint.facts.workflows import END, START
from wflint.frameworks.langgraph.graphs import Graph, Node
from wflint.frameworks.langgraph.model import Made
from wflint.frameworks.langgraph.nodes import pauses_of
from wflint.frameworks.langgraph.workflows import workflow_of
from wflint.outline import Edge, Part

_ENDS = {START: "START", END: "END"}


def workflows(vm: Interpreter) -> Iterator[Part]:
    made = [runnable for place, runnable in vm.noted(Made) if vm.is_own(place)]
    return (_graph(vm, each, "graph", "") for each in made if isinstance(each, Graph))


def describe(vm: Interpreter, value: Value) -> Part | None:
    return _graph(vm, value, "graph", "") if isinstance(value, Graph) else None


def _graph(vm: Interpreter, graph: Graph, name: str, path: str) -> Part:
    schedule = Schedule(workflow_of(vm, graph))
    shared: dict[str, str] = {}
    for step in schedule.steps:
        for own, count in step.names.items():
            others = ", ".join(other for other in step.names if other != own)
            if count > 1 or others:
                shared.setdefault(
                    own, "runs once for each Send" if count > 1 else f"shares a step with {others}"
                )
    edges = [
        (source, edge.target, "waits for all" * (len(edge.sources) > 1))
        for edge in graph.edges
        for source in edge.sources
    ]
    for source, routes in schedule.routes.items():
        targets = (each for route in routes for each in route)
        edges += [(source, each.name, "Send" if each.is_sent else "if chosen") for each in targets]
    return Part(
        "graph",
        name,
        path,
        graph.place.at.location(),
        unknown="some of its nodes or edges are not known from source" if graph.lost else None,
        children=tuple(
            _node(vm, node, path)._replace(overlap=shared.get(node.name))
            for node in graph.nodes.values()
        ),
        edges=tuple(
            Edge(_ENDS.get(a, a), _ENDS.get(b, b), label) for a, b, label in dict.fromkeys(edges)
        ),
    )


def _node(vm: Interpreter, node: Node, parent: str) -> Part:
    path, at = f"{parent}/{node.name}".lstrip("/"), node.place.at.location()
    if isinstance(node.action, Graph):
        return _graph(vm, node.action, node.name, path)._replace(placed_at=at)
    pauses = ("interrupt",) * bool(pauses_of(vm, node.action, node.place.at))
    unknown = node.action.reason if isinstance(node.action, Unknown) else None
    return Part("node", node.name, path, at, pauses=pauses, unknown=unknown)
