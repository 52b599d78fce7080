"""Really runs a workflow: the ceiling on steps, retries, questions, draining and the ending."""

import asyncio
import contextlib
import functools
import itertools
import sys
from dataclasses import asdict, replace
from typing import Any, NoReturn, cast

from wfengine.running.entries import Asked, Json, RunEntry, StepFailed
from wfengine.running.interpreter import NO_KEY, Unfinished, interpret, key_of
from wfengine.running.port import (
    BACK_END_CODES,
    QUESTION_EXPIRED,
    Failed,
    Finished,
    Job,
    Overtaken,
    Paused,
    Port,
)
from wfengine.running.position import Position
from wfengine.running.questionnaires import asking
from wfengine.running.runs import Run, RunError, Status
from wfengine.running.scopes import RunContext
from wfengine.running.signatures import signature_of
from wfengine.running.state import RunState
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
_PER_ASKING = ("n", "format", "at", "usage")
_NEVER_PASSED_OVER = {*BACK_END_CODES, *NESTED_PAUSE_CODES.values()}


@functools.lru_cache(maxsize=64)
def ceiling_of(flow: CommittedWorkflow) -> int:
    widths = (node.concurrency for _, node in descendants(flow) if isinstance(node, Foreach))
    return flow.max_concurrency or max(_DEFAULT_CEILING, max(widths, default=0))


class LiveRun:
    """One go at a run, from its start or from where its log ends, until nothing can go on."""

    def __init__(
        self,
        flow: CommittedWorkflow,
        state: RunState,
        position: Position,
        port: Port,
        most_at_once: int = sys.maxsize,
    ) -> None:
        self._flow = flow
        self._state = state
        self._position = position
        self._port = port
        self._slots = asyncio.Semaphore(min(ceiling_of(flow), most_at_once))
        self._error: RunError | None = None
        self._draining = asyncio.Event()

    def record(self, entry: RunEntry) -> None:
        entry.setdefault("at", self._port.now())
        self._port.record(entry)
        self.take(entry)

    def take(self, entry: RunEntry) -> None:
        """For an entry that is in the log already. An answer sets its step going at once."""
        self._state.apply(entry)
        self._position.note(entry)

    async def run(self) -> Run:
        output = None
        while self._state.status is Status.IN_PROGRESS:
            self._position.take_woken("")
            try:
                output = await interpret(self._flow, self._position, self)
                self.record({"event": "completed", "output": self._storable(output)})
            except Unfinished:
                if self._error:
                    self.record({"event": "crashed", "error": asdict(self._error)})
                elif self.is_draining:
                    return self._state.as_run()
                elif not self._position.take_woken(""):
                    with contextlib.suppress(Overtaken):
                        self.record({"event": "blocked"})
        self._position.end_go()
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
        if path in state.expired:
            message = f"nobody answered {quoted(path)} in time"
            self._end_in_failure(step, path, Failed(QUESTION_EXPIRED, message))
        elif path not in state.outputs and path not in state.given_up:
            if isinstance(step, Questionnaire) and not self._port.stands_in_for(
                Job(step, ctx, False)
            ):
                if path not in state.questions.pending and not self.is_draining:
                    self._ask(asking(self, step, ctx, self._position.digests))
                self._wait(step, ctx)
            if isinstance(step, AgentStep):
                self._wait_if_unanswered(step, ctx)
            self._claim_key(step, ctx)
            await self._execute(step, ctx)
            await self._port.sync()
        return (
            None
            if path in state.given_up
            else signature_of(step).output.restore(state.outputs[path])
        )

    def _wait_if_unanswered(self, step: AgentStep[Any], ctx: RunContext) -> None:
        cursor = self._state.cursors.of(step, ctx.path)
        if cursor.asked and cursor.answer is None:
            if ctx.path not in self._state.questions.pending:  # It expired before this resume.
                again = {
                    key: value for key, value in cursor.asked.items() if key not in _PER_ASKING
                }
                self._ask(cast(Asked, again))
            self._wait(step, ctx)

    def _claim_key(self, step: AnyStep[Any], ctx: RunContext) -> None:
        if ctx.path in self._state.decisions or (key := key_of(self, step, ctx)) is NO_KEY:
            return
        if fault := self._state.cursors.fault_in(key, ctx.path):
            self.fail(ctx.path, Failed(*fault))
        self.decide(ctx.path, {"key": key})

    async def _execute(self, step: AnyStep[Any], ctx: RunContext) -> None:
        retry: Retry = getattr(step, "retry", None) or _ONCE
        path, retry_after = ctx.path, 0.0
        for attempt in itertools.count(self._state.failures[path] + 1):
            if attempt > 1:
                backoff = retry.backoff * 2 ** min(attempt - 2, _MAX_DOUBLINGS)
                await self._back_off(max(backoff, retry_after))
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
                self.record(outcome.entry(path))
                return
            if isinstance(outcome, Paused):
                self._ask(outcome.entry(path))
                self._position.waiting[path] = step, ctx  # The answer may come during the sync.
                await self._port.sync()
                raise Unfinished
            if not (outcome.may_retry and job.may_be_retried):
                self._end_in_failure(step, path, outcome)
                return
            self._note_failure(path, outcome)
            retry_after = outcome.details.get("retry_after") or 0.0

    def _end_in_failure(self, step: AnyStep[Any], path: str, failure: Failed) -> None:
        """Returns only if the step is passed over."""
        if not getattr(step, "optional", False) or failure.code in _NEVER_PASSED_OVER:
            self.fail(path, failure)
        self._note_failure(path, failure)
        self.record({"event": "gave_up", "path": path})

    async def _back_off(self, seconds: float) -> None:
        """Ends early if the run drains, since this go will then not make the retry."""
        if seconds:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._draining.wait(), seconds)

    def _ask(self, asked: Asked) -> None:
        self.record({**asked, "id": self._state.questions.id_for(asked)})

    def _wait(self, step: AnyStep[Any], ctx: RunContext) -> NoReturn:
        self._position.waiting[ctx.path] = step, ctx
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
        self.record(
            cast(StepFailed, {"event": "failed", "path": path, **details, **failure.details})
        )

    def _crash(self, path: str, failure: Failed) -> NoReturn:
        self._error = self._error or RunError(
            failure.code, failure.message, path, failure.checkpoint_token
        )
        self._draining.set()
        raise Unfinished
