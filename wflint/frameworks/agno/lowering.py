"""Turns Agno's tree into a shape, so that the engine's walk tells what overlaps."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from wfengine import shape
from wflint.evaluate.values import Unknown
from wflint.frameworks.agno.model import Component

StandIns: TypeAlias = Callable[[Component], Sequence[shape.Node] | None]
"""The nodes that stand for a component, or None to go into it."""


def lowered(component: Component | Unknown, stand_ins: StandIns) -> shape.Node:
    """The `origin` of each node is what it was made from."""
    if isinstance(component, Unknown):
        return shape.amended(shape.Opaque(""), origin=component)
    given = stand_ins(component)
    children: Any = (
        [lowered(child, stand_ins) for child in component.children] if given is None else given
    )
    kind = shape.Parallel if component.kind == "Parallel" else shape.CommittedWorkflow
    return shape.amended(kind(name_of(component), tuple(children)), origin=component)


def stand_in(origin: object, **options: Any) -> shape.Node:
    return shape.amended(shape.AgentStep("", prompt="", **options), origin=origin)


def overlaps(parallel: Component, stand_ins: StandIns) -> list[shape.Violation]:
    """The violations that this Parallel causes, and not one inside it."""
    root = lowered(parallel, stand_ins)
    return [violation for violation in shape.walk(root)[1] if violation.node is root]


def name_of(component: Component) -> str:
    return component.name if isinstance(component.name, str) else ""


def in_words(component: Component) -> str:
    kind = component.kind.lower() if component.kind in ("Step", "Workflow") else component.kind
    return f"{kind} {shape.quoted(component.name)}" if name_of(component) else f"a {kind}"
