"""Describes graphs for `wflint graph`."""

from collections.abc import Iterator, Sequence

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Unknown, Value, possible_items
from wflint.facts.schedule import Schedule
from wflint.facts.workflows import END, START, Breakpoints
from wflint.frameworks.langgraph.agents import Agent
from wflint.frameworks.langgraph.functional import Entrypoint, TaskCalled
from wflint.frameworks.langgraph.graphs import Graph, Node
from wflint.frameworks.langgraph.middleware import Gate, gate_layer
from wflint.frameworks.langgraph.model import Made
from wflint.frameworks.langgraph.nodes import pauses_of
from wflint.frameworks.langgraph.tools import ToolNode, tool_node
from wflint.frameworks.langgraph.workflows import workflow_of
from wflint.outline import Edge, Part

_ENDS = {START: "START", END: "END"}


def workflows(vm: Interpreter) -> Iterator[Part]:
    made = [runnable for place, runnable in vm.noted(Made) if vm.is_own(place)]
    return filter(None, (describe(vm, each) for each in made))


def describe(vm: Interpreter, value: Value) -> Part | None:
    return _whole(vm, value, None, "")


def _whole(vm: Interpreter, value: Value, name: str | None, path: str) -> Part | None:
    """`name` is that of the node or the subagent that it is."""
    if isinstance(value, Graph):
        return _graph(vm, value, name or "graph", path)
    if isinstance(value, Agent):
        return _agent(vm, value, name, path)
    return _entrypoint(vm, value, name, path) if isinstance(value, Entrypoint) else None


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
    stops = graph.breakpoints
    nodes = [_node(vm, node, path) for node in graph.nodes.values()]
    return Part(
        "graph",
        name,
        path,
        graph.place.at.location(),
        unknown="some of its nodes or edges are not known from source" if graph.lost else None,
        children=tuple(
            node._replace(
                overlap=shared.get(node.name), pauses=(*node.pauses, *_stops(stops, node.name))
            )
            for node in nodes
        ),
        edges=tuple(
            Edge(_ENDS.get(a, a), _ENDS.get(b, b), label) for a, b, label in dict.fromkeys(edges)
        ),
    )


def _node(vm: Interpreter, node: Node, parent: str) -> Part:
    path, at = _below(parent, node.name), node.place.at.location()
    if whole := _whole(vm, node.action, node.name, path):
        return whole._replace(placed_at=at)
    pauses = ("interrupt",) * bool(pauses_of(vm, node.action, node.place.at))
    unknown = node.action.reason if isinstance(node.action, Unknown) else None
    return Part("node", node.name, path, at, pauses=pauses, unknown=unknown)


def _entrypoint(vm: Interpreter, entrypoint: Entrypoint, name: str | None, path: str) -> Part:
    closure, trial = closure_of(entrypoint.function), entrypoint.trial(vm)
    calls = (each for each in trial.events if isinstance(each, TaskCalled))
    tasks = {call.function.node.name: call for call in calls}
    return Part(
        "entrypoint",
        name or (closure.node.name if closure else ""),
        path,
        entrypoint.place.at.location(),
        pauses=("interrupt",) * any(not each.inner for each in trial.pauses),
        children=tuple(
            Part(
                "task",
                own,
                _below(path, own),
                function.node.at.location(),
                place.at.location(),
                pauses=("interrupt",) * may_pause,
            )
            for own, (place, function, may_pause) in tasks.items()
        ),
    )


def _agent(vm: Interpreter, agent: Agent, name: str | None, path: str) -> Part:
    kind = "deep agent" if agent.inherited else "agent graph"
    at, stops = agent.place.at.location(), agent.breakpoints
    gated = {gate.tool for gate in agent.gates}
    built_in = (
        Part("tool", own, _below(path, own), None, pauses=("approval",))
        for own in dict.fromkeys(agent.built_in_tools)
        if own in gated
    )
    return Part(
        kind,
        name or (agent.name if isinstance(agent.name, str) else kind),
        path,
        at,
        pauses=tuple(
            f"{how} {node}" for node in (*stops.before, *stops.after) for how in _stops(stops, node)
        ),
        children=(
            Part("node", "model", _below(path, "model"), None),
            *_tools(vm, agent.tools, agent.gates, path),
            *built_in,
            *(_subagent(vm, agent, spec, path) for spec in agent.subagents),
        ),
        arguments=tuple(layer.at.location() for layer in agent.layers),
    )


def _subagent(vm: Interpreter, agent: Agent, spec: Dict, parent: str) -> Part:
    given, at = spec.slots.get("name"), spec.at or agent.place.at
    name, call = given if isinstance(given, str) else "?", Call(at, at)
    path = _below(parent, name)
    if "runnable" in spec.slots:
        lost = Part("subagent", name, path, at.location(), unknown="it is not known from source")
        return _whole(vm, spec.slots["runnable"], name, path) or lost
    has_own_gates = "interrupt_on" in spec.slots
    layer = gate_layer(vm, call, spec.slots["interrupt_on"]) if has_own_gates else agent.inherited
    node = tool_node(vm, call, spec.slots.get("tools", agent.tools))
    tools = _tools(vm, node, layer.gates if layer else (), path)
    return Part("subagent", name, path, at.location(), children=tuple(tools))


def _tools(vm: Interpreter, node: ToolNode, gates: Sequence[Gate], parent: str) -> Iterator[Part]:
    for tool in node.tools:
        name = tool.name if isinstance(tool.name, str) else "?"
        pauses = {
            "approval": any(gate.tool == name for gate in gates),
            "interrupt": tool.pauses(vm),
        }
        # A plain function becomes a tool where the agent is made, and is no place of its own.
        closure = closure_of(tool.function)
        at = closure.node.at.location() if closure else None
        yield Part("tool", name, _below(parent, name), at, pauses=tuple(filter(pauses.get, pauses)))
    for each in possible_items(node.given):
        if isinstance(each, Unknown) and not each.holds:
            yield Part("unknown", "?", parent, each.at.location(), unknown=each.reason)


def _stops(stops: Breakpoints, node: str) -> list[str]:
    sides = {"breakpoint before": stops.before, "breakpoint after": stops.after}
    return [how for how, nodes in sides.items() if node in nodes or "*" in nodes]


def _below(parent: str, name: str) -> str:
    return f"{parent}/{name}".lstrip("/")
