"""What a step or a callback can see of its run."""

from typing import Any, Protocol, TypeVar, overload

from wfengine.shape import AnyStep, CommittedWorkflow

Output = TypeVar("Output")


class Context(Protocol):
    """The argument of every callback, and of a step's parameter named `ctx`."""

    @property
    def input(self) -> Any:
        """What this node was given: the output of the node before it."""

    @property
    def run_input(self) -> Any:
        """What the run was given."""

    @property
    def item(self) -> Any:
        """The item of the nearest enclosing foreach, or None."""

    @property
    def index(self) -> Any:
        """That item's position, from 0, or None."""

    @property
    def iteration(self) -> Any:
        """The round of the nearest enclosing loop, from 1, or None."""

    @property
    def run_id(self) -> str:
        """With `path`, the key that makes a step idempotent."""

    @property
    def path(self) -> str:
        """Where this node is, such as `reviews@2/review`."""

    @property
    def attempt(self) -> int:
        """Which try of the step this is, from 1."""

    @property
    def deps(self) -> Any:
        """What the runner was given as `deps`. It is never stored."""

    def input_of(self, name: str) -> Any:
        """What the enclosing workflow or construct of that name was given."""

    @overload
    def result(self, step_or_name: AnyStep[Output]) -> Output: ...
    @overload
    def result(self, step_or_name: str | CommittedWorkflow) -> Any: ...
    def result(self, step_or_name: AnyStep[Any] | str | CommittedWorkflow) -> Any:
        """The output of an earlier node, looked up outward; None if it has not run."""
