"""Describes workflows for `wflint graph`."""

import itertools
from collections.abc import Iterator
from typing import Any

from wfengine import shape
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.agno.model import Component, outermost_agents, own_components
from wflint.outline import Part

_KINDS = {"Steps": "sequence"}


def workflows(vm: Interpreter) -> Iterator[Part]:
    flows = [each for each in own_components(vm) if each.kind == "Workflow"]
    agents = [each for each in outermost_agents(vm) if each.pause]
    return itertools.chain(map(_whole, flows), map(_agent, agents))


def describe(vm: Interpreter, value: Value) -> Part | None:
    if not isinstance(value, Component):
        return None
    return _agent(value) if value.kind in ("Agent", "Team") else _whole(value)


def _agent(agent: Component, above: str = "") -> Part:
    path = f"{above}/{agent.known_name}".lstrip("/") if above else ""
    return Part(
        agent.kind.lower(),
        agent.known_name,
        path,
        agent.place.at.location(),
        pauses=("tool",) * bool(agent.gates),
        children=tuple(_agent(each, path or "/") for each in agent.held()),
    )


def _whole(component: Component) -> Part:
    return _part(shape.walk(_lowered(component))[0], "")


def _lowered(made: Component | Unknown) -> shape.Node:
    """The engine's shape, whose walk tells which steps are isolated."""
    if isinstance(made, Unknown):
        return shape.amended(shape.Opaque(""), origin=made)
    children: Any = tuple(map(_lowered, made.children))
    if made.kind == "Step" and not children:
        children = (shape.AgentStep("", prompt=""),)
    kind = shape.Parallel if made.kind == "Parallel" else shape.CommittedWorkflow
    return shape.amended(kind(made.known_name, children), origin=made)


def _part(node: shape.Node, path: str) -> Part:
    made = node.origin
    if isinstance(made, Unknown):
        return Part("unknown", "", path, made.at.location(), unknown=made.reason)
    steps = [child for child in node.children if isinstance(child, shape.AgentStep)]
    pauses = [gate.option.removeprefix("requires_").replace("_", " ") for gate in made.gates]
    return Part(
        _KINDS.get(made.kind, made.kind.lower()),
        node.name,
        path,
        made.place.at.location(),
        overlap="all arms at once" if isinstance(node, shape.Parallel) else None,
        isolated="it is in an arm of a Parallel" if any(each.isolated for each in steps) else None,
        pauses=(*pauses, *["tool"] * bool(steps and made.pause)),
        children=tuple(
            _part(child, node.path_of(child, path)) for child in node.children if child not in steps
        ),
    )
