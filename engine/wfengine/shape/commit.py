"""Turns a builder's nodes into a checked tree: the whole of `commit()`, short of raising."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from wfengine.shape.isolation import walk
from wfengine.shape.keys import fold_key
from wfengine.shape.nodes import (
    Arm,
    Branch,
    CommittedWorkflow,
    Construct,
    Foreach,
    Parallel,
    Then,
    descendants,
)
from wfengine.shape.options import check_condition, check_name, check_options, check_step, is_count
from wfengine.shape.parts import Node, Opaque, Unknown, amended, quoted
from wfengine.shape.steps import AgentStep, AnyStep
from wfengine.shape.violations import Violation

MAX_LEVELS = 50
MAX_NODES = 10_000


def check_workflow(draft: CommittedWorkflow) -> tuple[CommittedWorkflow | None, list[Violation]]:
    """The named and tagged tree, or None if it is too large to walk, and every violation.

    A part that is at fault becomes opaque, so that the rest can still be checked.
    """
    violations = [*check_name(draft, ""), *check_options(draft, "")]
    if not draft.nodes:
        violations.append(Violation("AWF401", "", f"workflow {quoted(draft.name)} is empty", draft))
    nodes = [_checked(node, violations) for node in _named(draft.nodes)]
    violations += _duplicates(draft, nodes, "")
    size, levels = _extent(nodes)
    if size > MAX_NODES or levels > MAX_LEVELS:
        excess = f"{MAX_NODES:,} nodes" if size > MAX_NODES else f"{MAX_LEVELS} levels"
        message = f"workflow {quoted(draft.name)} has over {excess}"
        return None, [*violations, Violation("AWF407", "", message, draft)]
    workflow, overlaps = walk(amended(draft, nodes=tuple(nodes), size=size, levels=levels))
    return workflow, [*violations, *overlaps, *_across_the_tree(workflow)]


def _named(nodes: Sequence[Node]) -> Iterator[Node]:
    def given_name(node: Node) -> Any:
        if node.name is None and isinstance(node, Then) and isinstance(node.body, Node):
            return node.body.name
        return node.name

    taken = {name for name in map(given_name, nodes) if isinstance(name, str)}
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))
    for node in nodes:
        name = given_name(node)
        if name is None and isinstance(node, Construct):
            candidates = (f"{node.kind}-{number}" for number in numbers[node.kind])
            name = next(candidate for candidate in candidates if candidate not in taken)
        yield amended(node, name=name)


def _checked(node: Node, violations: list[Violation]) -> Node:
    """Checks one construct and its steps. The workflows in it were checked by their own commit."""
    path = node.segment
    if not (isinstance(node, Then) and getattr(node.body, "name", None) is node.name):
        violations += check_name(node, path)
    violations += check_options(node, path)
    if isinstance(node, Parallel) and not isinstance(node.bodies, tuple):
        return Opaque(node.name)
    if isinstance(node, Branch):
        if not isinstance(node.arms, tuple):
            return Opaque(node.name)
        node = amended(node, arms=tuple(_checked_arm(node, arm, violations) for arm in node.arms))
    if isinstance(node, Parallel | Branch) and not node.children:
        violations.append(Violation("AWF401", path, f"{node.kind} {quoted(path)} is empty", node))
    bodies = [_checked_body(node, body, violations) for body in node.children]
    violations += _duplicates(node, bodies, path)
    return node.with_children(bodies)


def _checked_arm(branch: Branch, arm: Any, violations: list[Violation]) -> Arm:
    path = branch.segment
    if isinstance(arm, tuple | list) and len(arm) == 2:
        violations += check_condition(branch, arm[0], path)
        return Arm(*arm)
    if not isinstance(arm, Opaque):
        message = f"an arm must be a (condition, body) pair, not {quoted(arm)}"
        violations.append(Violation("AWF406", path, message, branch, "arms"))
    unknown: Any = _opaque()
    return Arm(unknown, unknown)


def _checked_body(parent: Node, body: object, violations: list[Violation]) -> Node:
    path = parent.segment
    if isinstance(body, AnyStep):
        violations += check_step(body, parent.path_of(body, path))
    if isinstance(body, AnyStep | CommittedWorkflow | Opaque):
        return body
    if hasattr(body, "commit"):
        fault = "a workflow that was not committed"
    else:
        fault = "a bare function" if callable(body) else quoted(body)
    message = f"a body must be a step or a committed workflow, not {fault}"
    violations.append(Violation("AWF404", path, message, parent))
    return _opaque()


def _opaque() -> Opaque:
    name: Any = Unknown("it is at fault")
    return Opaque(name)


def _duplicates(parent: Node, children: Iterable[Node], path: str) -> Iterator[Violation]:
    holders: dict[str, Node] = {}
    for child in children:
        if not isinstance(child.name, str):
            continue
        if child.name in holders:
            in_sequence = isinstance(parent, CommittedWorkflow)
            yield Violation(
                "AWF402",
                parent.path_of(child, path),
                f"two {'nodes' if in_sequence else 'arms'} are named {quoted(child.name)}",
                child if in_sequence else parent,
                trail=() if in_sequence else (child,),
                rival=holders[child.name],
            )
        holders.setdefault(child.name, child)


def _extent(nodes: Iterable[Node]) -> tuple[int, int]:
    """How many paths there are at and below `nodes`, and how many names the longest has."""
    size = levels = 0
    for node in nodes:
        node = node.body if isinstance(node, Then) else node
        if isinstance(node, CommittedWorkflow):
            below = node.size, node.levels
        else:
            below = _extent(node.children)
        size, levels = size + 1 + below[0], max(levels, 1 + below[1])
    return size, levels


def _across_the_tree(workflow: CommittedWorkflow) -> Iterator[Violation]:
    """Keys and the ceiling on concurrency reach into nested workflows."""
    ceiling: Any = workflow.max_concurrency
    holders: dict[str, AgentStep[Any]] = {}
    for path, node in descendants(workflow):
        if isinstance(node, AgentStep) and isinstance(key := node.fixed_key, str):
            rival = holders.setdefault(fold_key(key), node)
            if rival.fixed_key != key:
                keys = f"{quoted(rival.fixed_key)} and {quoted(key)}"
                message = f"the resume keys {keys} differ only by case or Unicode form"
                yield Violation("AWF203", path, message, node, "resumable", rival=rival)
        elif (
            isinstance(node, Foreach)
            and is_count(ceiling)
            and is_count(node.concurrency, at_least=ceiling + 1)
        ):
            message = (
                f"concurrency {quoted(node.concurrency)} is above the max_concurrency"
                f" {quoted(ceiling)} of workflow {quoted(workflow.name)}"
            )
            yield Violation("AWF405", path, message, node, "concurrency", rival=workflow)
