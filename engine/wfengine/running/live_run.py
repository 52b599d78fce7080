"""Really runs a workflow: the ceiling on steps, retries, questions, draining and the ending."""

import asyncio
import contextlib
import itertools
import sys
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, NoReturn

import pydantic_core

from wfengine.running.callbacks import result_of
from wfengine.running.interpreter import NO_KEY, Unfinished, call_back, interpret, key_of
from wfengine.running.port import BACK_END_CODES, Failed, Finished, Job, Paused, Port
from wfengine.running.runs import Run, RunError
from wfengine.running.scopes import RunContext, RunInfo
from wfengine.running.signatures import signature_of
from wfengine.running.state import Entry, Json, RunState
from wfengine.running.values import SchemaMismatch, schema_of
from wfengine.shape import (
    NESTED_PAUSE_CODES,
    AgentStep,
    AnyStep,
    CommittedWorkflow,
    Foreach,
    Questionnaire,
    Retry,
    descendants,
    quoted,
)

_DEFAULT_CEILING = 4
_MAX_DOUBLINGS = 30
_ONCE = Retry(1)
_NEVER_PASSED_OVER = {*BACK_END_CODES, *NESTED_PAUSE_CODES.values()}


def ceiling_of(flow: CommittedWorkflow) -> int:
    widths = (node.concurrency for _, node in descendants(flow) if isinstance(node, Foreach))
    return flow.max_concurrency or max(_DEFAULT_CEILING, max(widths, default=0))


class LiveRun:
    """One go at a run, from its start or from where its log ends, until nothing can go on."""

    def __init__(
        self, flow: CommittedWorkflow, state: RunState, port: Port, most_at_once: int = sys.maxsize
    ) -> None:
        self._flow = flow
        self._state = state
        self._port = port
        self._slots = asyncio.Semaphore(min(ceiling_of(flow), most_at_once))
        self._error: RunError | None = None
        self._draining = asyncio.Event()

    def record(self, entry: Entry) -> None:
        self._state.apply(entry)
        self._port.record(entry)

    async def run(self, info: RunInfo) -> Run:
        output = None
        try:
            output = await interpret(self._flow, info, self)
            ending = {"event": "completed", "output": self._storable(output)}
        except Unfinished:
            if self.is_draining and not self._error:
                return self._state.as_run()
            ending = (
                {"event": "crashed", "error": asdict(self._error)}
                if self._error
                else {"event": "blocked"}
            )
        self.record(ending)
        await self._port.sync()
        return replace(self._state.as_run(), output=None if self._error else output)

    @property
    def is_draining(self) -> bool:
        return self._draining.is_set()

    def wind_down(self) -> None:
        """Starts nothing more, and leaves the run in progress for another go."""
        self._draining.set()

    def width_of(self, concurrency: int, count: int) -> int:
        return concurrency

    def decide(self, path: str, decision: Json) -> None:
        if self.is_draining:
            raise Unfinished
        if path not in self._state.decisions:
            self.record({"event": "decided", "path": path, "decision": decision})

    def fail(self, path: str, failure: Failed) -> NoReturn:
        self._note_failure(path, failure)
        self._crash(path, failure)

    async def step(self, step: AnyStep[Any], ctx: RunContext) -> Any:
        state, path = self._state, ctx.path
        if path not in state.outputs and path not in state.given_up:
            if isinstance(step, Questionnaire) and not self._port.stands_in_for(
                Job(step, ctx, False)
            ):
                self._ask(step, ctx)
            if path in state.pending and isinstance(step, AgentStep):
                raise Unfinished
            self._claim_key(step, ctx)
            await self._execute(step, ctx)
            await self._port.sync()
        return (
            None
            if path in state.given_up
            else signature_of(step).output.restore(state.outputs[path])
        )

    def _claim_key(self, step: AnyStep[Any], ctx: RunContext) -> None:
        if ctx.path in self._state.decisions or (key := key_of(self, step, ctx)) is NO_KEY:
            return
        if fault := self._state.cursors.fault_in(key, ctx.path):
            self.fail(ctx.path, Failed(*fault))
        self.decide(ctx.path, {"key": key})

    async def _execute(self, step: AnyStep[Any], ctx: RunContext) -> None:
        retry: Retry = getattr(step, "retry", None) or _ONCE
        path = ctx.path
        for attempt in itertools.count(self._state.failures[path] + 1):
            if attempt > 1:
                await self._back_off(retry.backoff * 2 ** min(attempt - 2, _MAX_DOUBLINGS))
            job = Job(
                step,
                ctx if attempt == 1 else replace(ctx, attempt=attempt),
                attempt < retry.attempts,
                self._state.cursors.of(step, path) if isinstance(step, AgentStep) else None,
            )
            # The slot belongs to the step: a construct with one would wait on its own children.
            async with self._slots:
                if self.is_draining:
                    raise Unfinished
                self.record({"event": "started", "path": path, "attempt": attempt})
                outcome = await self._port.attempt(job)
            if isinstance(outcome, Finished):
                self.record(
                    {"event": "finished", "path": path, "output": outcome.output, **outcome.details}
                )
                return
            if isinstance(outcome, Paused):
                self.record({"event": "asked", "path": path, **outcome.question})
                await self._port.sync()
                raise Unfinished
            self._note_failure(path, outcome)
            if outcome.may_retry and job.may_be_retried:
                continue
            if getattr(step, "optional", False) and outcome.code not in _NEVER_PASSED_OVER:
                self.record({"event": "gave_up", "path": path})
                return
            self._crash(path, outcome)

    async def _back_off(self, seconds: float) -> None:
        """Ends early if the run drains, since this go will then not make the retry."""
        if seconds:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._draining.wait(), seconds)

    def _ask(self, step: Questionnaire[Any], ctx: RunContext) -> NoReturn:
        if ctx.path in self._state.pending or self.is_draining:
            raise Unfinished
        text = call_back(self, step.show, ctx, "`show`") if callable(step.show) else step.show
        defaults = call_back(self, lambda ctx: _defaults(step, ctx), ctx, "`defaults`")
        try:
            schema = _with_defaults(signature_of(step).output.json_schema(), defaults)
        except SchemaMismatch as mismatch:
            self.fail(
                ctx.path,
                Failed("output.invalid", f"{quoted(step.name)} cannot be asked: {mismatch}"),
            )
        question = {
            "kind": "questionnaire",
            "text": str(text or ""),
            "schema": schema,
            "defaults": defaults,
        }
        self.record({"event": "asked", "path": ctx.path, **question})
        raise Unfinished

    def _storable(self, output: Any) -> Json:
        try:
            return schema_of(Any).store(output)
        except SchemaMismatch as mismatch:
            path = self._flow.path_of(self._flow.nodes[-1], "")
            self.fail(
                path,
                Failed("output.invalid", f"the output of {quoted(path)} was not kept: {mismatch}"),
            )

    def _note_failure(self, path: str, failure: Failed) -> None:
        details = {"code": failure.code, "message": failure.message, "traceback": failure.traceback}
        if failure.checkpoint_token:
            details["checkpoint_token"] = failure.checkpoint_token
        self.record({"event": "failed", "path": path, **details, **failure.details})

    def _crash(self, path: str, failure: Failed) -> NoReturn:
        self._error = self._error or RunError(
            failure.code, failure.message, path, failure.checkpoint_token
        )
        self._draining.set()
        raise Unfinished


def _defaults(step: Questionnaire[Any], ctx: RunContext) -> dict[str, Json]:
    given = result_of(step.defaults, ctx) if step.defaults else None
    defaults = pydantic_core.to_jsonable_python({} if given is None else given)
    if not isinstance(defaults, dict):
        raise TypeError(f"defaults must be a dict or a model, not {type(given).__name__}")
    return defaults


def _with_defaults(schema: dict[str, Any], defaults: Mapping[str, Json]) -> dict[str, Any]:
    for name, default in defaults.items():
        if name not in schema.get("properties", ()):
            raise SchemaMismatch(
                f"it has a default for {quoted(name)}, which is not one of its fields"
            )
        schema["properties"][name]["default"] = default
        schema["required"] = [each for each in schema.get("required", ()) if each != name]
    return schema
