"""The builder. It only collects nodes: every rule is in `wfengine.shape`."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Protocol, Self, TypeAlias, TypeVar, overload

from wfengine import shape
from wfengine.context import Context
from wfengine.shape import Body, CommitError, CommittedWorkflow, Retry, Step

Output = TypeVar("Output")
Condition: TypeAlias = Callable[[Context], object]


class Workflow:
    """Builds a workflow. Each method adds a node and returns this same builder."""

    def __init__(
        self,
        name: str,
        *,
        input: Any = None,
        description: str = "",
        model: Any = None,
        max_concurrency: int | None = None,
        version: str | None = None,
    ) -> None:
        self._empty = CommittedWorkflow(
            name, (), input, description, model, max_concurrency, version
        )
        self._nodes: list[shape.Node] = []

    def then(self, body: Body, *, name: str | None = None) -> Self:
        """Runs `body` next. `name` replaces the body's own."""
        return self._add(shape.Then, name, body)

    def map(self, fn: Callable[[Context], object], *, name: str | None = None) -> Self:
        """Computes the next input with a pure callback."""
        return self._add(shape.Map, name, fn)

    def parallel(self, bodies: Iterable[Body], *, name: str | None = None) -> Self:
        """Runs all `bodies` at once on the same input. The output is a dict by name."""
        return self._add(shape.Parallel, name, shape.snapshot(bodies))

    def foreach(
        self,
        body: Body,
        *,
        items: Iterable[Any] | Callable[[Context], Iterable[Any]] | None = None,
        concurrency: int = 1,
        name: str | None = None,
    ) -> Self:
        """Runs `body` for each item of the input, or of `items`. The output is a list in order."""
        return self._add(shape.Foreach, name, body, shape.snapshot(items), concurrency)

    def branch(
        self,
        arms: Iterable[tuple[Condition, Body]],
        *,
        otherwise: "Body | None" = None,
        name: str | None = None,
    ) -> Self:
        """Runs each arm whose condition holds, one after another, or `otherwise` if none does."""
        return self._add(shape.Branch, name, shape.snapshot(arms), otherwise)

    def do_while(
        self,
        body: Body,
        condition: Condition,
        *,
        max_iterations: int = 100,
        name: str | None = None,
    ) -> Self:
        """Runs `body`, and again on its own output for as long as `condition` holds."""
        return self._add(shape.Loop, name, body, condition, False, max_iterations)

    def do_until(
        self,
        body: Body,
        condition: Condition,
        *,
        max_iterations: int = 100,
        name: str | None = None,
    ) -> Self:
        """Runs `body`, and again on its own output until `condition` holds."""
        return self._add(shape.Loop, name, body, condition, True, max_iterations)

    def commit(self) -> CommittedWorkflow:
        """A checked snapshot of the workflow. Raises `CommitError` with every violation."""
        workflow, violations = shape.check_workflow(self._empty.with_children(self._nodes))
        if workflow is None or violations:
            raise CommitError(self._empty.name, violations)
        return workflow

    def _add(self, construct: Callable[..., shape.Node], *fields: object) -> Self:
        self._nodes.append(construct(*fields))
        return self


# Each second overload is a union so that it cannot take a coroutine for the output. If it could,
# mypy would give up on any async function with an `Any` in its signature, as in a bare `Context`.
class _StepDecorator(Protocol):
    @overload
    def __call__(self, fn: Callable[..., Awaitable[Output]], /) -> Step[Output]: ...
    @overload
    def __call__(self, fn: Callable[..., Awaitable[Output] | Output], /) -> Step[Output]: ...


@overload
def step(fn: Callable[..., Awaitable[Output]], /) -> Step[Output]: ...
@overload
def step(fn: Callable[..., Awaitable[Output] | Output], /) -> Step[Output]: ...
@overload
def step(
    *,
    name: str | None = None,
    retry: Retry | None = None,
    timeout: float | None = None,
    optional: bool = False,
) -> _StepDecorator: ...
def step(
    fn: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    retry: Retry | None = None,
    timeout: float | None = None,
    optional: bool = False,
) -> Any:
    """Makes a `Step` of a function, under the function's name unless `name` gives another."""

    def decorate(function: Callable[..., Any]) -> Step[Any]:
        if not callable(function):
            raise TypeError('@step takes a function; give a name as @step(name="...")')
        step_name: Any = getattr(function, "__name__", None) if name is None else name
        return Step(step_name, function, retry=retry, timeout=timeout, optional=optional)

    return decorate if fn is None else decorate(fn)
