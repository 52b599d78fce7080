"""The one interpreter of every construct. What happens at a step is up to its `StepHandler`."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable, Mapping, Set
from typing import Any, NoReturn, Protocol

from wfengine.running.callbacks import result_of
from wfengine.running.failures import failure_from
from wfengine.running.overlap import Overlap
from wfengine.running.port import Failed
from wfengine.running.position import Frame, Position
from wfengine.running.position import Unfinished as Unfinished
from wfengine.running.scopes import RunContext, Scope
from wfengine.running.signatures import signature_of
from wfengine.running.state import Json
from wfengine.running.values import SchemaMismatch, fingerprint, schema_of
from wfengine.shape import (
    AgentStep,
    AnyStep,
    Branch,
    CommittedWorkflow,
    Foreach,
    Loop,
    Map,
    Node,
    Parallel,
    Then,
    quoted,
)

NO_KEY = object()


class FailureHandler(Protocol):
    def fail(self, path: str, failure: Failed) -> NoReturn:
        """While a workflow is interpreted, it raises `Unfinished`."""


class StepHandler(FailureHandler, Protocol):
    """The part of a run that differs between really running it and checking it against its log."""

    @property
    def is_draining(self) -> bool: ...

    async def step(self, step: AnyStep[Any], ctx: RunContext) -> Any:
        """The step's output. Raises `Unfinished` if it has none."""

    def decide(self, path: str, decision: Json) -> None:
        """Notes what a callback decided."""

    def width_of(self, concurrency: int, count: int) -> int:
        """How many items of a concurrent foreach to go through at once."""


async def interpret(flow: CommittedWorkflow, position: Position, handler: StepHandler) -> Any:
    """Goes on from `position`, and moves it."""
    run = position.info
    frame = position.frames.setdefault(
        "", Frame(Scope(run, None, flow, run.input), value=run.input)
    )
    return await _Interpreter(handler, position).sequence(flow, frame, "")


def call_back(
    handler: FailureHandler, callback: Callable[[Any], Any], ctx: RunContext, role: str
) -> Any:
    try:
        return result_of(callback, ctx)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        handler.fail(
            ctx.path, failure_from(error, "callback.failed", f"the {role} of {quoted(ctx.path)}")
        )


def key_of(handler: StepHandler, step: AnyStep[Any], ctx: RunContext) -> Any:
    """The resume key of this execution, unchecked, or NO_KEY if the step has none."""
    if not isinstance(step, AgentStep) or step.resumable in (False, None):
        return NO_KEY
    if not callable(step.resumable):
        return step.fixed_key
    with contextlib.suppress(SchemaMismatch):  # The attempt reports input that does not fit.
        schema = signature_of(step).input
        ctx = ctx.given(schema.check(ctx.input)) if schema else ctx
    return call_back(handler, step.resumable, ctx, "resume key")


class _Interpreter:
    """A construct keeps its progress in a frame, which outlasts it only if it is unfinished."""

    def __init__(self, handler: StepHandler, position: Position) -> None:
        self._handler = handler
        self._position = position
        self._frames = position.frames

    async def sequence(self, workflow: CommittedWorkflow, frame: Frame, path: str) -> Any:
        while frame.done < len(workflow.nodes):
            node = workflow.nodes[frame.done]
            value = await self._node(node, frame.scope, workflow.path_of(node, path), frame.value)
            frame.value = frame.scope.results[node.name] = value
            frame.done += 1
        return self._frames.pop(path).value

    def _node(self, node: Node, scope: Scope, path: str, input: Any) -> Awaitable[Any]:
        if isinstance(node, Then):
            if node.name != node.body.name:  # So that `input_of` knows it by either name.
                scope = scope.inner(node, input)
            node = node.body
        if isinstance(node, AnyStep):
            return self._handler.step(node, RunContext(scope, path, input))
        return _CONSTRUCTS[type(node)](self, node, scope, path, input)

    def _body(
        self, parent: Node, body: Node, scope: Scope, path: str, input: Any
    ) -> Awaitable[Any]:
        return self._node(body, scope, parent.path_of(body, path), input)

    async def _workflow(self, node: CommittedWorkflow, scope: Scope, path: str, input: Any) -> Any:
        if path not in self._frames:
            try:
                input = input if node.input is None else schema_of(node.input).check(input)
            except SchemaMismatch as mismatch:
                message = f"workflow {quoted(node.name)} cannot take its input: {mismatch}"
                self._handler.fail(path, Failed("input.invalid", message))
            self._frames[path] = Frame(scope.inner(node, input), value=input)
        return await self.sequence(node, self._frames[path], path)

    async def _map(self, node: Map, scope: Scope, path: str, input: Any) -> Any:
        return call_back(self._handler, node.fn, RunContext(scope, path, input), "function")

    async def _parallel(self, node: Parallel, scope: Scope, path: str, input: Any) -> Any:
        def run_arm(index: int) -> Awaitable[Any]:
            inner = scope.inner(node, input)
            inner.arm = node.bodies[index].name
            return self._body(node, node.bodies[index], inner, path, input)

        self._frames.setdefault(path, Frame(scope, node.bodies))
        outputs = await self._overlap(
            path, run_arm, lambda index: node.bodies[index].segment, len(node.bodies)
        )
        return {body.name: output for body, output in zip(node.bodies, outputs, strict=True)}

    async def _foreach(self, node: Foreach, scope: Scope, path: str, input: Any) -> Any:
        def list_items(ctx: RunContext) -> tuple[list[Any], str]:
            source = (
                result_of(node.items, ctx)
                if callable(node.items)
                else input
                if node.items is None
                else node.items
            )
            if not isinstance(source, Iterable) or isinstance(source, str | bytes | Mapping | Set):
                raise TypeError(f"a foreach needs a list of items, not {type(source).__name__}")
            items = list(source)
            return items, fingerprint(items)

        if path not in self._frames:
            listed, digest = call_back(
                self._handler, list_items, RunContext(scope, path, input), "items"
            )
            self._handler.decide(path, {"items": len(listed), "digest": digest})
            self._frames[path] = Frame(scope, listed)
        items, outputs = self._frames[path].parts, self._frames[path].outputs

        def run_item(index: int) -> Awaitable[Any]:
            inner = scope.inner(node, input)
            inner.item, inner.index = items[index], index
            return self._body(node, node.body, inner, f"{path}@{index}", items[index])

        if node.concurrency > 1:
            width = self._handler.width_of(node.concurrency, len(items))
            return await self._overlap(path, run_item, str, width)
        for index in range(len(outputs), len(items)):
            outputs[index] = await run_item(index)
        return list(self._frames.pop(path).outputs.values())

    async def _branch(self, node: Branch, scope: Scope, path: str, input: Any) -> Any:
        def choose(ctx: RunContext) -> list[Node]:
            chosen: list[Node] = [
                body for condition, body in node.arms if result_of(condition, ctx)
            ]
            return chosen or ([] if node.otherwise is None else [node.otherwise])

        if path not in self._frames:
            bodies = call_back(self._handler, choose, RunContext(scope, path, input), "conditions")
            self._handler.decide(path, {"arms": [body.name for body in bodies]})
            self._frames[path] = Frame(scope.inner(node, input), bodies)
        frame = self._frames[path]
        results = frame.scope.results
        for body in frame.parts[len(results) :]:
            results[body.name] = await self._body(node, body, frame.scope, path, input)
        del self._frames[path]
        return dict(results)

    async def _loop(self, node: Loop, scope: Scope, path: str, input: Any) -> Any:
        frame = self._frames.setdefault(path, Frame(scope, value=input))
        for iteration in range(frame.done + 1, node.max_iterations + 1):
            inner, round_path = scope.inner(node, input), f"{path}#{iteration}"
            inner.iteration = iteration
            value = await self._body(node, node.body, inner, round_path, frame.value)
            frame.value = inner.results[node.body.name] = value
            frame.done = iteration
            ctx = RunContext(inner, round_path, value)
            holds = call_back(
                self._handler, lambda ctx: bool(result_of(node.condition, ctx)), ctx, "condition"
            )
            self._handler.decide(round_path, {"again": holds != node.until})
            if holds == node.until:
                return self._frames.pop(path).value
        message = f"loop {quoted(node.name)} is not done after max_iterations={node.max_iterations}"
        return self._handler.fail(path, Failed("loop.limit", message))

    def _overlap(
        self,
        path: str,
        run: Callable[[int], Awaitable[Any]],
        segment_of: Callable[[int], str],
        width: int,
    ) -> Awaitable[list[Any]]:
        return Overlap(
            self._position, path, run, segment_of, width, lambda: self._handler.is_draining
        ).outputs()


_CONSTRUCTS: dict[type[Node], Callable[..., Awaitable[Any]]] = {
    CommittedWorkflow: _Interpreter._workflow,
    Map: _Interpreter._map,
    Parallel: _Interpreter._parallel,
    Foreach: _Interpreter._foreach,
    Branch: _Interpreter._branch,
    Loop: _Interpreter._loop,
}
