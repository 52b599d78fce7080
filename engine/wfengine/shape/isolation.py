"""The one walk that tags isolation and finds the violations that follow from overlap."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from wfengine.shape.nodes import CommittedWorkflow, Foreach, Parallel
from wfengine.shape.options import is_count, is_durable, is_on
from wfengine.shape.parts import AnyNode, Node, Unknown, amended, quoted
from wfengine.shape.steps import AgentStep
from wfengine.shape.violations import CommitError, Violation


def walk(root: AnyNode) -> tuple[AnyNode, list[Violation]]:
    """A copy of `root` whose isolated steps are tagged, and its violations.

    `root` is left as it is, since the same step may sit elsewhere without overlap.
    """
    walker = _Walker()
    return walker.visit(root, "", _Around()), walker.violations


def resolve_isolation(workflow_name: str, nodes: Iterable[Node]) -> tuple[Node, ...]:
    """`nodes` with their isolated steps tagged. Raises `CommitError` if overlap breaks a rule."""
    workflow, violations = walk(CommittedWorkflow(workflow_name, tuple(nodes)))
    if violations:
        raise CommitError(workflow_name, violations)
    return workflow.nodes


class _Around(NamedTuple):
    """The constructs that enclose a node, as depths in the walker's trail."""

    overlap: int | None = None
    fan_out: int | None = None
    possible_fan_out: int | None = None
    parallels: tuple[int, ...] = ()

    def entering(self, node: Node, depth: int) -> "_Around":
        if isinstance(node, Parallel):
            return self._replace(overlap=depth, parallels=(*self.parallels, depth))
        if isinstance(node, Foreach):
            concurrency: object = node.concurrency
            if isinstance(concurrency, Unknown):
                return self._replace(possible_fan_out=depth)
            if is_count(concurrency, at_least=2):
                return self._replace(overlap=depth, fan_out=depth)
        return self


class _Walker:
    def __init__(self) -> None:
        self.violations: list[Violation] = []
        self._trail: list[Node] = []
        # At each depth of the trail: the child being visited, and who first used each key there.
        self._arm: list[int] = []
        self._keys: list[dict[str, tuple[int, Node]]] = []

    def visit(self, node: AnyNode, path: str, around: _Around) -> AnyNode:
        if isinstance(node, AgentStep):
            self._check_pauses(node, path, around)
            self._check_key(node, path, around)
            background = is_on(node.background)
            return amended(node, isolated=background or around.overlap is not None)
        inside = around.entering(node, len(self._trail))
        self._trail.append(node)
        self._arm.append(0)
        self._keys.append({})
        children = []
        for self._arm[-1], child in enumerate(node.children):
            children.append(self.visit(child, node.path_of(child, path), inside))
        del self._trail[-1], self._arm[-1], self._keys[-1]
        return node.with_children(children)

    def _check_pauses(self, step: AgentStep[Any], path: str, around: _Around) -> None:
        pauses = []
        if is_on(step.asks):
            pauses.append(("AWF101", "asks", "asks questions"))
        # In the background it is a fault of the step alone, wherever the step stands.
        if is_durable(step.approval) and not is_on(step.background):
            pauses.append(("AWF103", "approval", "waits for durable approval"))
        for code, option, does in pauses:
            if around.overlap is not None:
                fault = f"{does} but can overlap with a sibling"
                self._report(code, around.overlap, step, path, option, fault)
            elif around.possible_fan_out is not None:
                self._warn(around.possible_fan_out, step, path, option, does)

    def _check_key(self, step: AgentStep[Any], path: str, around: _Around) -> None:
        key = step.fixed_key
        if not isinstance(key, str) and step.resumable is not True:
            return
        has_key = f"has the fixed resume key {quoted(key)}"
        depth, rival = self._claim(key, step, around)
        if depth is not None and (around.fan_out is None or depth > around.fan_out):
            fault = f"{has_key}, which another arm uses at the same time"
            self._report("AWF202", depth, step, path, "resumable", fault, rival)
        if around.fan_out is not None:
            fault = f"{has_key}, which overlapping items would share"
            self._report("AWF202", around.fan_out, step, path, "resumable", fault)
        elif around.possible_fan_out is not None:
            self._warn(around.possible_fan_out, step, path, "resumable", has_key)

    def _claim(self, key: Any, step: Node, around: _Around) -> tuple[int | None, Node | None]:
        """Notes a key's use. Returns the innermost parallel where another arm has it, and who."""
        clash: tuple[int | None, Node | None] = None, None
        for depth in around.parallels if isinstance(key, str) else ():
            arm, holder = self._keys[depth].setdefault(key, (self._arm[depth], step))
            if arm != self._arm[depth]:
                clash = depth, holder
        return clash

    def _warn(self, depth: int, step: Node, path: str, option: str, does: str) -> None:
        fault = f"{does} and may overlap: the concurrency is not known from source"
        self._report("AWF105", depth, step, path, option, fault)

    def _report(
        self,
        code: str,
        depth: int,
        step: Node,
        path: str,
        option: str,
        fault: str,
        rival: Node | None = None,
    ) -> None:
        construct, *hops = self._trail[depth:]
        message = f"step {quoted(step.name)} {fault}"
        violation = Violation(code, path, message, construct, option, (*hops, step), rival)
        self.violations.append(violation)
