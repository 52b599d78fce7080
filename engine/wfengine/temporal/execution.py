"""The Temporal workflow: one interpreter, with activities behind its port."""

import asyncio
import json
import zlib
from collections.abc import Collection
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

from wfengine.errors import Refused
from wfengine.running.entries import Json, RunEntry
from wfengine.running.executor import stub_for
from wfengine.running.live_run import LiveRun
from wfengine.running.port import (
    DEFINITION_CHANGED,
    TOO_LARGE,
    Failed,
    Finished,
    Job,
    Outcome,
    Paused,
)
from wfengine.running.position import Position
from wfengine.running.replay import verify_replay
from wfengine.running.resuming import outdated_answers
from wfengine.running.runs import Status
from wfengine.running.state import RunState
from wfengine.shape import quoted
from wfengine.temporal import wire
from wfengine.temporal.hosts import HOSTS, Host

HEARTBEAT_TIMEOUT = timedelta(seconds=6)

# A step's failure comes back as a result. Temporal retries only when a worker is lost.
_ON_LOST_WORKER = RetryPolicy(
    timedelta(milliseconds=100), maximum_interval=timedelta(seconds=2), maximum_attempts=20
)
_NO_LIMIT = timedelta(days=3650)
_MAX_PENDING = 500  # Temporal allows 2,000, and one workflow task must be able to schedule them.
_MAX_HISTORY_EVENTS = 4_000
_MAX_HISTORY_BYTES = 10_000_000
_MAX_RESULT_SENT_ALONG = 4_000  # Times _MAX_PENDING, it must fit in one gRPC message of 4 MB.
_MAX_NOTES_SENT_ALONG = 1_000
_OUTCOMES = {kind.__name__: kind for kind in (Finished, Paused, Failed)}


@workflow.defn(name=wire.WORKFLOW_TYPE, sandboxed=False, failure_exception_types=[Exception])
class Execution:
    @workflow.init
    def __init__(self, packed: bytes) -> None:
        self._log = wire.unpack(packed)
        self._state = wire.state_of(self._log)
        self._port: _TemporalPort | None = None
        self._opening: list[RunEntry] | None = None
        self._is_cancelled = False

    @workflow.run
    async def run(self, packed: bytes) -> bytes:
        if self._state.status is Status.IN_PROGRESS and not self._is_cancelled:
            await self._perform()
        else:
            await workflow.wait_condition(lambda: self._opening is not None or self._is_cancelled)
            for entry in self._opening or ():
                self._record(entry)
        if self._is_cancelled and self._state.status not in (Status.COMPLETED, Status.CANCELLED):
            self._record({"event": "cancelled"})
        packed = wire.pack(self._log)
        if len(packed) > wire.MAX_PAYLOAD_BYTES:
            message = "the run's outputs and questions pass Temporal's 2 MB, even compressed"
            raise ApplicationError(message, type=TOO_LARGE)
        if self._state.status is not Status.COMPLETED:
            workflow.continue_as_new(packed)
        return packed

    @workflow.signal(name=wire.RESUME)
    def resume(self, opening: bytes) -> None:
        """The first signal wins. Its sender has checked the answers against this very log."""
        if not self._is_cancelled:
            self._opening = self._opening or json.loads(opening)

    @workflow.signal(name=wire.CANCEL)
    def cancel(self) -> None:
        self._is_cancelled = True

    @workflow.query(name=wire.EVENTS)
    def events(self, start: int) -> bytes:
        return wire.page_of(self._log, start)

    @workflow.query(name=wire.RESULTS)
    def results(self, start: int) -> bytes:
        return wire.page_of(self._port.results if self._port else [], start)

    def _record(self, entry: RunEntry) -> None:
        entry.setdefault("at", _now())
        self._state.apply(entry)
        self._log.append(entry)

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
        self._port = port = _TemporalPort(host, state, self._log, replay.unused_answers())
        live_run = LiveRun(flow, state, Position(replay.info), port, most_at_once=_MAX_PENDING)
        work = asyncio.ensure_future(live_run.run())
        await workflow.wait_condition(
            lambda: work.done() or self._is_cancelled or _is_history_long()
        )
        live_run.wind_down()
        await workflow.wait_condition(lambda: work.done() or self._is_cancelled)
        work.cancel()
        await workflow.wait_condition(work.done)
        if not work.cancelled():
            work.result()


def _now() -> float:
    return round(workflow.time(), 3)


def _is_history_long() -> bool:
    """Then the run goes on in a new execution, long before Temporal would end this one."""
    info = workflow.info()
    return (
        info.get_current_history_length() > _MAX_HISTORY_EVENTS
        or info.get_current_history_size() > _MAX_HISTORY_BYTES
    )


class _TemporalPort:
    def __init__(
        self, host: Host, state: RunState, log: list[RunEntry], unused_answers: Collection[str]
    ) -> None:
        self._host = host
        self._workflow = state.workflow
        self._log = log
        self._decisions = state.decisions
        self.results: list[Json] = [{"input": state.input}]
        """What a worker needs in order to rebuild a step's context, in the order it came."""
        self.results += [{"path": path, "output": output} for path, output in state.outputs.items()]
        self.results += [{"path": path} for path in sorted(state.given_up)]
        self._notes: list[RunEntry] = []
        """Entries that no activity's result would tell of, if this execution were to fail."""
        self._compressor = zlib.compressobj(1)
        self._room = wire.MAX_OUTPUTS_BYTES - _added_size(self._compressor, self.results)
        for result in self.results:
            if result.get("path") in unused_answers:
                result["asked"] = state.questions.askings[result["path"]]

    def record(self, entry: RunEntry) -> None:
        entry.setdefault("at", _now())
        self._log.append(entry)
        if entry["event"] == "finished":
            self.results.append({"path": entry["path"], "output": entry["output"]})
        if entry["event"] == "gave_up":
            self.results.append({"path": entry["path"]})
        if entry["event"] in ("decided", "gave_up"):
            self._notes.append(entry)

    def now(self) -> float:
        return _now()

    async def sync(self) -> None:
        """An outcome is in Temporal's history before the workflow hears of it."""

    def stands_in_for(self, job: Job) -> bool:
        return stub_for(self._host.stubs, job) is not None

    async def attempt(self, job: Job) -> Outcome:
        name = quoted(job.step.name)
        # With the latest result, a worker that has kept up need not ask for any.
        latest = self.results[-1]
        notes, self._notes = (
            self._notes[:_MAX_NOTES_SENT_ALONG],
            self._notes[_MAX_NOTES_SENT_ALONG:],
        )
        request = {
            "workflow": self._workflow,
            "path": job.ctx.path,
            "attempt": job.ctx.attempt,
            "may_be_retried": job.may_be_retried,
            "sitting": job.cursor,
            "results": len(self.results),
            "latest": latest if len(wire.encode(latest)) < _MAX_RESULT_SENT_ALONG else None,
            "notes": notes,
        }
        if len(payload := wire.encode(request)) > wire.MAX_PAYLOAD_BYTES:
            message = f"the question and answer of step {name} pass Temporal's 2 MB"
            return Failed(TOO_LARGE, message, may_retry=False)
        try:
            reply: bytes = await workflow.execute_activity(
                f"step {name}",  # So that a replay notices a step that was swapped for another.
                payload,
                activity_id=wire.activity_id(job.ctx.path, job.ctx.attempt, self._decisions),
                result_type=bytes,
                start_to_close_timeout=_NO_LIMIT,
                heartbeat_timeout=HEARTBEAT_TIMEOUT,
                retry_policy=_ON_LOST_WORKER,
            )
        except ActivityError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from None
            return Failed("worker.lost", f"no worker saw step {name} through: {error.cause}", False)
        outcome = outcome_in(reply)[1]
        if isinstance(outcome, Finished) and not self._take_room_for(outcome.output):
            message = f"with that of step {name}, the run's outputs pass 1.5 MB, even compressed"
            return Failed(TOO_LARGE, message, may_retry=False)
        return outcome

    def _take_room_for(self, output: Json) -> bool:
        """An output that does not fit takes none, so that smaller ones beside it are kept."""
        compressor = self._compressor.copy()
        if (size := _added_size(compressor, output)) > self._room:
            return False
        self._compressor, self._room = compressor, self._room - size
        return True


def _added_size(compressor: "zlib._Compress", value: Json) -> int:
    return len(compressor.compress(wire.encode(value)) + compressor.flush(zlib.Z_SYNC_FLUSH))


def outcome_in(reply: bytes) -> tuple[str, Outcome]:
    """The path and the outcome that an activity returned."""
    path, kind, fields = json.loads(reply)
    return path, _OUTCOMES[kind](*fields)
