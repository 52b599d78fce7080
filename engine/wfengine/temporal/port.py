"""The port for a run inside a Temporal workflow, where an attempt is an activity."""

import asyncio
from collections.abc import Callable, Collection
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

from wfengine.running.entries import Json, RunEntry
from wfengine.running.executor import stub_for
from wfengine.running.port import TOO_LARGE, WORKER_LOST, Failed, Finished, Job, Outcome
from wfengine.running.state import RunState
from wfengine.shape import quoted
from wfengine.temporal import wire
from wfengine.temporal.hosts import Host
from wfengine.temporal.room import FOR_OUTPUTS, Room

MAX_PENDING = 500  # Temporal allows 2,000, and one workflow task must be able to schedule them.

# A step's failure comes back as a result, so Temporal retries only when a worker is lost. The
# activity counts those tries itself; this limit is for one that never gets as far as that.
_ON_LOST_WORKER = RetryPolicy(
    timedelta(milliseconds=100), maximum_interval=timedelta(seconds=2), maximum_attempts=200
)
_NO_LIMIT = timedelta(days=3650)
_MAX_RECENT_BYTES = 2_000  # Times MAX_PENDING, it must leave room in a gRPC message of 4 MB.


def now() -> float:
    return round(workflow.time(), 3)


class TemporalPort:
    def __init__(
        self,
        host: Host,
        state: RunState,
        log: list[RunEntry],
        unused_answers: Collection[str],
        notes: Callable[[], list[RunEntry]],
    ) -> None:
        self._host = host
        self._state = state
        self._log = log
        self._notes = notes
        self.results: list[Json] = [{"input": state.input, "run": state.id}]
        """What a worker needs in order to rebuild a step's context, in the order it came."""
        self.results += [{"path": path, "output": output} for path, output in state.outputs.items()]
        self.results += [{"path": path} for path in sorted(state.given_up)]
        self._sizes: dict[int, int] = {}
        self._room = Room(FOR_OUTPUTS, self.results)
        for result in self.results:
            if result.get("path") in unused_answers:
                result["asked"] = state.questions.askings[result["path"]]

    def record(self, entry: RunEntry) -> None:
        self._log.append(entry)
        if entry["event"] == "finished":
            self.results.append({"path": entry["path"], "output": entry["output"]})
        elif entry["event"] == "gave_up":
            self.results.append({"path": entry["path"]})
        elif entry["event"] == "answered" or entry["event"] == "expired":
            asked = self._state.questions.askings[entry["path"]]
            if asked["kind"] == "questionnaire" and "answer" in entry:
                result = {"path": entry["path"], "output": entry["answer"], "asked": asked}
                self.results.append(result)

    def now(self) -> float:
        return now()

    async def sync(self) -> None:
        """An outcome is in Temporal's history before the workflow hears of it."""

    def stands_in_for(self, job: Job) -> bool:
        return stub_for(self._host.stubs, job) is not None

    def _recent_results(self) -> list[Json]:
        """With these, a worker need not ask for any in a small run, or if it has nearly kept up."""
        start, room = len(self.results), _MAX_RECENT_BYTES
        while start and (room := room - self._size_of(start - 1)) >= 0:
            start -= 1
        return self.results[start:]

    def _size_of(self, index: int) -> int:
        if index not in self._sizes:
            self._sizes[index] = len(wire.encode(self.results[index])) + 1
        return self._sizes[index]

    async def attempt(self, job: Job) -> Outcome:
        name, ctx = quoted(job.step.name), job.ctx
        request = {
            "workflow": self._state.workflow,
            "path": ctx.path,
            "attempt": ctx.attempt,
            "may_be_retried": job.may_be_retried,
            "sitting": job.cursor,
            "results": len(self.results),
            "recent": self._recent_results(),
        }
        if len(wire.encode(request)) > wire.MAX_PAYLOAD_BYTES:
            message = f"the question and answer of step {name} pass Temporal's 2 MB"
            return Failed(TOO_LARGE, message, may_retry=False)
        try:
            reply: bytes = await workflow.execute_activity(
                f"step {name}",  # So that a replay notices a step that was swapped for another.
                wire.encode({**request, "notes": self._notes()}),
                activity_id=wire.activity_id(ctx.path, ctx.attempt, self._state.decisions),
                result_type=bytes,
                start_to_close_timeout=_NO_LIMIT,
                heartbeat_timeout=wire.HEARTBEAT_TIMEOUT,
                retry_policy=_ON_LOST_WORKER,
            )
        except ActivityError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from None
            return Failed(WORKER_LOST, f"no worker saw step {name} through: {error.cause}", False)
        outcome = wire.outcome_in(reply)[1]
        if isinstance(outcome, Finished) and not self._room.take(outcome.output):
            message = f"with that of step {name}, the run's outputs pass 1.5 MB, even compressed"
            return Failed(TOO_LARGE, message, may_retry=False)
        return outcome
