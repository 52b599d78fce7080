"""The one interpreter of every construct. What happens at a step is up to its `StepHandler`."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Set
from typing import Any, NoReturn, Protocol

from wfengine.running.callbacks import result_of
from wfengine.running.failures import failure_from
from wfengine.running.port import Failed
from wfengine.running.scopes import RunContext, RunInfo, Scope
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


class Unfinished(Exception):
    """A node has no output yet: it is paused, it failed, or the run is draining."""


class StepHandler(Protocol):
    """The part of a run that differs between really running it and checking it against its log."""

    @property
    def is_draining(self) -> bool: ...

    async def step(self, step: AnyStep[Any], ctx: RunContext) -> Any:
        """The step's output. Raises `Unfinished` if it has none."""

    def decide(self, path: str, decision: Json) -> None:
        """Notes what a callback decided."""

    def fail(self, path: str, failure: Failed) -> NoReturn:
        """Raises `Unfinished`."""

    def width_of(self, concurrency: int, count: int) -> int:
        """How many items of a concurrent foreach to go through at once."""


async def interpret(flow: CommittedWorkflow, run: RunInfo, handler: StepHandler) -> Any:
    return await _Interpreter(handler).sequence(flow, Scope(run, None, flow, run.input), "")


def call_back(
    handler: StepHandler, callback: Callable[[Any], Any], ctx: RunContext, role: str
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
    def __init__(self, handler: StepHandler) -> None:
        self._handler = handler

    async def sequence(self, workflow: CommittedWorkflow, scope: Scope, path: str) -> Any:
        value = scope.input
        for node in workflow.nodes:
            value = await self._node(node, scope, workflow.path_of(node, path), value)
            scope.results[node.name] = value
        return value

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
        if node.input is not None:
            try:
                input = schema_of(node.input).check(input)
            except SchemaMismatch as mismatch:
                message = f"workflow {quoted(node.name)} cannot take its input: {mismatch}"
                self._handler.fail(path, Failed("input.invalid", message))
        return await self.sequence(node, scope.inner(node, input), path)

    async def _map(self, node: Map, scope: Scope, path: str, input: Any) -> Any:
        return call_back(self._handler, node.fn, RunContext(scope, path, input), "function")

    async def _parallel(self, node: Parallel, scope: Scope, path: str, input: Any) -> Any:
        def run_arm(index: int) -> Awaitable[Any]:
            inner = scope.inner(node, input)
            inner.arm = node.bodies[index].name
            return self._body(node, node.bodies[index], inner, path, input)

        outputs = await self._overlap(run_arm, len(node.bodies), len(node.bodies))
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

        items, digest = call_back(
            self._handler, list_items, RunContext(scope, path, input), "items"
        )
        self._handler.decide(path, {"items": len(items), "digest": digest})

        def run_item(index: int) -> Awaitable[Any]:
            inner = scope.inner(node, input)
            inner.item, inner.index = items[index], index
            return self._body(node, node.body, inner, f"{path}@{index}", items[index])

        if node.concurrency == 1:
            return [await run_item(index) for index in range(len(items))]
        return await self._overlap(
            run_item, len(items), self._handler.width_of(node.concurrency, len(items))
        )

    async def _branch(self, node: Branch, scope: Scope, path: str, input: Any) -> Any:
        def choose(ctx: RunContext) -> list[Node]:
            chosen: list[Node] = [
                body for condition, body in node.arms if result_of(condition, ctx)
            ]
            return chosen or ([] if node.otherwise is None else [node.otherwise])

        bodies = call_back(self._handler, choose, RunContext(scope, path, input), "conditions")
        self._handler.decide(path, {"arms": [body.name for body in bodies]})
        inner = scope.inner(node, input)
        for body in bodies:
            inner.results[body.name] = await self._body(node, body, inner, path, input)
        return dict(inner.results)

    async def _loop(self, node: Loop, scope: Scope, path: str, input: Any) -> Any:
        value = input
        for iteration in range(1, node.max_iterations + 1):
            inner, round_path = scope.inner(node, input), f"{path}#{iteration}"
            inner.iteration = iteration
            value = await self._body(node, node.body, inner, round_path, value)
            inner.results[node.body.name] = value
            ctx = RunContext(inner, round_path, value)
            holds = call_back(
                self._handler, lambda ctx: bool(result_of(node.condition, ctx)), ctx, "condition"
            )
            self._handler.decide(round_path, {"again": holds != node.until})
            if holds == node.until:
                return value
        message = f"loop {quoted(node.name)} is not done after max_iterations={node.max_iterations}"
        return self._handler.fail(path, Failed("loop.limit", message))

    async def _overlap(
        self, run: Callable[[int], Awaitable[Any]], count: int, width: int
    ) -> list[Any]:
        """Runs `count` bodies, `width` at once. One that stops leaves the others to go on."""
        outputs: dict[int, Any] = {}

        async def work(indexes: Iterator[int]) -> None:
            for index in indexes:
                if self._handler.is_draining:
                    return
                try:
                    outputs[index] = await run(index)
                except Unfinished:
                    continue

        remaining = iter(range(count))
        workers = [asyncio.ensure_future(work(remaining)) for _ in range(min(count, width))]
        try:
            await asyncio.gather(*workers)
        except BaseException:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
            raise
        if len(outputs) < count:
            raise Unfinished
        return [outputs[index] for index in range(count)]


_CONSTRUCTS: dict[type[Node], Callable[..., Awaitable[Any]]] = {
    CommittedWorkflow: _Interpreter._workflow,
    Map: _Interpreter._map,
    Parallel: _Interpreter._parallel,
    Foreach: _Interpreter._foreach,
    Branch: _Interpreter._branch,
    Loop: _Interpreter._loop,
}
