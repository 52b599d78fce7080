"""What a step or a callback can see of its run."""

from typing import TYPE_CHECKING, Any, Protocol, TypeVar, overload

from wfengine.shape import AnyStep, CommittedWorkflow

Output = TypeVar("Output")

if TYPE_CHECKING:  # Before Python 3.13, only this TypeVar takes a default.
    import typing_extensions

    Deps = typing_extensions.TypeVar("Deps", covariant=True, default=Any)
else:
    Deps = TypeVar("Deps", covariant=True)


class Context(Protocol[Deps]):
    """The argument of every callback, and of a step's parameter named `ctx`.

    `Context[Deps]` gives `deps` its type.
    """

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
        """The id of the run."""

    @property
    def idempotency_key(self) -> str:
        """Names this step in this run. It is the same on every retry and resume."""

    @property
    def path(self) -> str:
        """Where this node is, such as `reviews@2/review`."""

    @property
    def attempt(self) -> int:
        """Which try of the step this is, from 1."""

    @property
    def deps(self) -> Deps:
        """What the runner was given as `deps`. It is never stored."""

    def emit(self, name: str, data: Any = None) -> None:
        """In a step, logs an event of your own. `data` is stored as JSON."""

    def input_of(self, name: str) -> Any:
        """What the enclosing workflow or construct of that name was given."""

    @overload
    def result(self, step_or_name: AnyStep[Output]) -> Output: ...
    @overload
    def result(self, step_or_name: str | CommittedWorkflow) -> Any: ...
    def result(self, step_or_name: AnyStep[Any] | str | CommittedWorkflow) -> Any:
        """The output of an earlier node, looked up outward; None if it has not run."""
