"""The Temporal workflow: one interpreter, with activities behind its port."""

import asyncio
import contextlib
from collections.abc import Callable

from temporalio import workflow
from temporalio.exceptions import ApplicationError

from wfengine.errors import Refused
from wfengine.running.entries import RunEntry
from wfengine.running.live_run import LiveRun
from wfengine.running.port import DEFINITION_CHANGED, TOO_LARGE
from wfengine.running.position import Position
from wfengine.running.replay import verify_replay
from wfengine.running.resuming import outdated_answers
from wfengine.running.runs import Status
from wfengine.shape import quoted
from wfengine.temporal import wire
from wfengine.temporal.hosts import HOSTS
from wfengine.temporal.port import MAX_PENDING, TemporalPort, now
from wfengine.temporal.signals import Signals

_MAX_HISTORY_EVENTS = 4_000
_MAX_HISTORY_BYTES = 10_000_000
_MAX_NOTES_BYTES = 2_000  # Times MAX_PENDING, it must leave room in a gRPC message of 4 MB.
_LONGEST_TIMER_SECONDS = 365 * 86_400


@workflow.defn(name=wire.WORKFLOW_TYPE, sandboxed=False, failure_exception_types=[Exception])
class Execution:
    @workflow.init
    def __init__(self, packed: bytes) -> None:
        self._log, self._publishes = wire.unpack(packed)
        self._published = len(self._log)
        self._state = wire.state_of(self._log)
        self._is_parked = self._state.status is not Status.IN_PROGRESS
        self._signals = Signals(self._log, self._state)
        self._port: TemporalPort | None = None
        self._live_run: LiveRun | None = None

    @workflow.run
    async def run(self, packed: bytes) -> bytes:
        if self._is_parked:
            await self._park()
        elif not self._signals.is_cancelled:
            await self._perform()
        for entry in self._signals.ending(now()):
            self._record(entry)
        packed = _fitting(wire.pack(self._log))
        if self._state.status is not Status.COMPLETED:
            workflow.continue_as_new(packed, memo=wire.label_of(self._state.created))
        return packed

    @workflow.signal(name=wire.RESUME)
    def resume(self, opening: bytes) -> None:
        self._take(wire.RESUME, opening)

    @workflow.signal(name=wire.ANSWER)
    def answer(self, verdicts: bytes) -> None:
        self._take(wire.ANSWER, verdicts)

    @workflow.signal(name=wire.REPORT)
    def report(self, reports: bytes) -> None:
        self._take(wire.REPORT, reports)

    @workflow.signal(name=wire.CANCEL)
    def cancel(self) -> None:
        self._take(wire.CANCEL, b"")

    @workflow.query(name=wire.RESULTS)
    def results(self, start: int) -> bytes:
        return wire.page_of(self._port.results if self._port else [], start)

    def _take(self, signal: str, payload: bytes) -> None:
        for entry in self._signals.entries_for(signal, payload):
            self._record(entry)

    def _record(self, entry: RunEntry) -> None:
        if self._live_run:
            self._live_run.record(entry)
        else:
            entry.setdefault("at", now())
            self._state.apply(entry)
            self._log.append(entry)

    async def _park(self) -> None:
        def is_signalled() -> bool:
            return len(self._log) > self._published or self._signals.is_cancelled

        deadline = self._state.due_at()
        await _until(is_signalled, deadline)
        if deadline and not is_signalled():
            self._record({"event": "resumed"})
            self._expire()

    async def _perform(self) -> None:
        host, state = HOSTS[workflow.info().task_queue], self._state
        try:
            if (flow := host.flows.get(state.workflow)) is None:
                raise Refused(f"the worker has no workflow named {quoted(state.workflow)}")
            replay = await verify_replay(flow, state, host.deps)
            # The sender of an answer may have other code than this worker.
            for asked in await outdated_answers(state, replay):
                self._record(asked)
        except Refused as refusal:
            error = {"code": DEFINITION_CHANGED, "message": str(refusal), "path": ""}
            self._record({"event": "crashed", "error": error})
            return
        self._port = TemporalPort(host, state, self._log, replay.unused_answers(), self._notes)
        self._live_run = LiveRun(
            flow, state, Position(replay.info), self._port, most_at_once=MAX_PENDING
        )
        work = asyncio.ensure_future(self._live_run.run())
        expiring = asyncio.ensure_future(self._expire_in_time())

        def is_over() -> bool:
            return work.done() or self._signals.is_cancelled

        await self._publish_until(lambda: is_over() or _is_history_long())
        self._live_run.wind_down()
        await self._publish_until(is_over)
        expiring.cancel()
        work.cancel()
        await workflow.wait_condition(work.done)
        if not work.cancelled():
            work.result()

    async def _expire_in_time(self) -> None:
        def earliest() -> float | None:
            return min(self._state.questions.deadlines.values(), default=None)

        while self._state.status is Status.IN_PROGRESS and not self._signals.is_cancelled:
            self._expire()
            deadline = earliest()
            await _until(lambda: earliest() != deadline, deadline)  # noqa: B023

    def _expire(self) -> None:
        for expiry in self._state.questions.expiries(now()):
            self._record(expiry)

    async def _publish_until(self, condition: Callable[[], bool]) -> None:
        """Temporal checks a condition once all else waits, so a workflow task publishes once."""
        while True:
            await workflow.wait_condition(lambda: condition() or self._has_unpublished())
            if condition():
                return
            self._publish()

    def _has_unpublished(self) -> bool:
        # A reader must find a cancel among the signals that follow the last published entries.
        is_on = self._publishes and not self._signals.is_cancelled
        return is_on and len(self._log) > self._published

    def _publish(self) -> None:
        entries, self._published = self._log[self._published :], len(self._log)
        workflow.upsert_memo({wire.ENTRIES: _fitting(wire.shrink(wire.encode(entries)))})
        # The history keeps it. Left in the memo, it would be copied to the index of executions.
        workflow.upsert_memo({wire.ENTRIES: None})

    def _notes(self) -> list[RunEntry]:
        """A few entries go out with the next activity's request, which costs the history less."""
        if not self._has_unpublished():
            return []
        if len(wire.encode(entries := self._log[self._published :])) > _MAX_NOTES_BYTES:
            self._publish()
            return []
        self._published = len(self._log)
        return entries


async def _until(condition: Callable[[], bool], deadline: float | None) -> None:
    if deadline is None:
        await workflow.wait_condition(condition)
    while deadline and now() < deadline and not condition():
        seconds = min(deadline - now() + 0.001, _LONGEST_TIMER_SECONDS)
        with contextlib.suppress(TimeoutError):
            await workflow.wait_condition(condition, timeout=seconds)


def _fitting(payload: bytes) -> bytes:
    if len(payload) > wire.MAX_PAYLOAD_BYTES:
        message = "the run's outputs and questions pass Temporal's 2 MB, even compressed"
        raise ApplicationError(message, type=TOO_LARGE)
    return payload


def _is_history_long() -> bool:
    """Then the run goes on in a new execution, long before Temporal would end this one."""
    info = workflow.info()
    return (
        info.get_current_history_length() > _MAX_HISTORY_EVENTS
        or info.get_current_history_size() > _MAX_HISTORY_BYTES
    )
