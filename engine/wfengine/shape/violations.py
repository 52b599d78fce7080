"""A broken rule, and the error that carries all of a workflow's."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from wfengine.shape.parts import Node, Opaque, quoted


@dataclass(frozen=True)
class Violation:
    """A broken rule. The fields after `message` let the linter point at the source."""

    code: str
    path: str
    message: str
    node: Node = field(compare=False, repr=False)
    """The step or construct at fault."""
    option: str | None = field(default=None, compare=False, repr=False)
    """The argument at fault, if one is."""
    trail: tuple[Node, ...] = field(default=(), compare=False, repr=False)
    """The nodes below `node` that lead to the step concerned."""
    rival: Node | None = field(default=None, compare=False, repr=False)
    """The earlier holder of a name or key that is claimed twice."""

    def __reduce__(self) -> tuple[type["Violation"], tuple[object, ...]]:
        # Nodes hold lambdas and models, which would keep the error from leaving a worker process.
        stand_in = Opaque(self.node.segment)
        return Violation, (self.code, self.path, self.message, stand_in, self.option)


class CommitError(Exception):
    """A workflow breaks the rules in `violations`."""

    def __init__(self, workflow_name: str, violations: Iterable[Violation]) -> None:
        self.workflow_name = workflow_name
        self.violations = tuple(violations)
        super().__init__(workflow_name, self.violations)

    def __str__(self) -> str:
        lines = [
            f"  {fault.code} {fault.message}" + (f" (at {quoted(fault.path)})" * bool(fault.path))
            for fault in self.violations
        ]
        return "\n".join([f"workflow {quoted(self.workflow_name)} cannot be committed:", *lines])
