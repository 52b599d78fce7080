"""Where a node stands in a run, and so what its `Context` can see."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from wfengine.running.entries import Report
from wfengine.running.values import fingerprint, schema_of
from wfengine.shape import AnyStep, CommittedWorkflow, Node, Parallel, Then, quoted


class RunInfo(NamedTuple):
    id: str
    input: Any
    deps: Any


@dataclass(slots=True)
class Scope:
    """One execution of a workflow or construct, or one item, round or arm of it."""

    run: RunInfo
    outer: "Scope | None"
    node: Node
    input: Any
    item: Any = None
    index: int | None = None
    iteration: int | None = None
    arm: str | None = None
    """In a parallel, the arm that this scope is for."""
    results: dict[str, Any] = field(default_factory=dict)

    def inner(self, node: Node, input: Any) -> "Scope":
        return Scope(self.run, self, node, input, self.item, self.index, self.iteration)


@dataclass(frozen=True, slots=True)
class RunContext:
    """The `Context` that steps and callbacks get."""

    _scope: Scope = field(repr=False)
    path: str
    input: Any
    attempt: int = 1
    report: Callable[[Report], None] | None = field(default=None, repr=False)
    """Set while the step runs."""

    def given(self, input: Any) -> "RunContext":
        if input is self.input:
            return self
        return RunContext(self._scope, self.path, input, self.attempt, self.report)

    def reporting(self, report: Callable[[Report], None]) -> "RunContext":
        return RunContext(self._scope, self.path, self.input, self.attempt, report)

    def emit(self, name: str, data: Any = None) -> None:
        if self.report is None:
            raise RuntimeError("ctx.emit works only in a step, since a callback is called again")
        if not isinstance(name, str):
            raise TypeError(f"an event's name must be text, not {quoted(name)}")
        stored = schema_of(Any).store(data)
        self.report({"event": "emitted", "path": self.path, "name": name, "data": stored})

    @property
    def idempotency_key(self) -> str:
        return fingerprint([self.run_id, self.path])

    @property
    def run_input(self) -> Any:
        return self._scope.run.input

    @property
    def run_id(self) -> str:
        return self._scope.run.id

    @property
    def deps(self) -> Any:
        return self._scope.run.deps

    @property
    def item(self) -> Any:
        return self._scope.item

    @property
    def index(self) -> Any:
        return self._scope.index

    @property
    def iteration(self) -> Any:
        return self._scope.iteration

    def input_of(self, name: str) -> Any:
        scope: Scope | None = self._scope
        while scope:
            if scope.node.name == name:
                return scope.input
            scope = scope.outer
        raise LookupError(f"nothing around {quoted(self.path)} is named {quoted(name)}")

    def result(self, step_or_name: Any) -> Any:
        name = step_or_name.name if isinstance(step_or_name, Node) else step_or_name
        scope: Scope | None = self._scope
        while scope:
            if names := _names_in(scope.node).get(_key_for(step_or_name)):
                if isinstance(scope.node, Parallel) and scope.arm not in names:
                    raise LookupError(f"{quoted(name)} is a sibling arm that may still be running")
                # Of a step that stands here twice, the later result is meant.
                return next(
                    (scope.results[each] for each in names[::-1] if each in scope.results), None
                )
            scope = scope.outer
        raise LookupError(f"no node in a scope around {quoted(self.path)} is {quoted(name)}")


def nearest_model(ctx: RunContext) -> Any:
    """That of the nearest enclosing workflow that has one."""
    scope: Scope | None = ctx._scope
    while scope and not getattr(scope.node, "model", None):
        scope = scope.outer
    return scope and getattr(scope.node, "model", None)


_declared: WeakKeyDictionary[Node, dict[object, list[str]]] = WeakKeyDictionary()


def _names_in(parent: Node) -> dict[object, list[str]]:
    """The names of a node's children, by each way of referring to them."""
    if parent not in _declared:
        names: dict[object, list[str]] = {}
        for child in () if isinstance(parent, Then) else parent.children:
            body = child.body if isinstance(child, Then) else child
            for key in dict.fromkeys((child.name, _key_for(body))):
                names.setdefault(key, []).append(child.name)
        _declared[parent] = names
    return _declared[parent]


def _key_for(target: Any) -> object:
    if isinstance(target, AnyStep):
        return target.identity
    if isinstance(target, CommittedWorkflow):
        return CommittedWorkflow, target.name
    return target.name if isinstance(target, Node) else target
