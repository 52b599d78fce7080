"""The activity that stands for every step. It runs on the worker's own event loop."""

import asyncio
import contextlib
import json
from collections.abc import Mapping, Sequence
from datetime import timedelta

from temporalio import activity
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory
from temporalio.service import RPCError

from wfengine.running.port import WORKER_LOST, Failed
from wfengine.shape import quoted
from wfengine.temporal import wire
from wfengine.temporal.attempts import Attempts
from wfengine.temporal.hosts import Host

HEARTBEAT_INTERVAL = timedelta(seconds=1)

_SUSPECT_FROM = 2


class _Tries:
    """How often a step has been begun. Heartbeats hand the count on to the next worker.

    Temporal's own count would include the times that the step only waited for its turn.
    """

    def __init__(self, info: activity.Info) -> None:
        self._info = info
        counts = (each for each in info.heartbeat_details if isinstance(each, int))
        self.count = min(next(counts, info.attempt), info.attempt - 1)

    async def add_one(self) -> None:
        self.count += 1
        if self._info.attempt > 1:  # Sent at once, since the step may kill this process at once.
            handle = activity.client().get_async_activity_handle(task_token=self._info.task_token)
            await handle.heartbeat(self.count)

    async def beat(self) -> None:
        """Tells Temporal that this worker lives, and is how a cancel reaches the step."""
        with contextlib.suppress(asyncio.CancelledError):
            while True:
                await asyncio.sleep(HEARTBEAT_INTERVAL.total_seconds())
                activity.heartbeat(self.count)


class Activities:
    def __init__(
        self,
        hosts: Mapping[str, Host],
        attempts: Attempts,
        steps_loop: asyncio.AbstractEventLoop,
        max_steps: int,
    ) -> None:
        self._hosts = hosts
        self._attempts = attempts
        self._steps_loop = steps_loop
        self._slots = asyncio.Semaphore(max_steps)  # Temporal's bound holds for each queue alone.
        self._suspect = asyncio.Lock()

    @activity.defn(dynamic=True)
    async def run_step(self, arguments: Sequence[RawValue]) -> bytes:
        request = activity.payload_converter().from_payload(arguments[0].payload, bytes)
        info = activity.info()
        tries = _Tries(info)
        if (before := tries.count) >= self._hosts[info.task_queue].max_tries:
            path = json.loads(request)["path"]
            message = f"{quoted(path)} has lost its worker {before} times, and may be the cause"
            return wire.reply_with(path, Failed(WORKER_LOST, message, may_retry=False))
        beating = asyncio.ensure_future(tries.beat())
        try:
            # One at a time, so that a step that kills workers does not use up the others' tries.
            turn = self._suspect if before >= _SUSPECT_FROM else contextlib.nullcontext()
            async with turn, self._slots:
                await tries.add_one()
                attempt = self._attempts.reply_to(request, info)
                return await asyncio.wrap_future(
                    asyncio.run_coroutine_threadsafe(attempt, self._steps_loop)
                )
        except RPCError:  # The step never began.
            activity.heartbeat(before)
            raise
        except asyncio.CancelledError:
            if activity.is_worker_shutdown():  # The step is not at fault.
                activity.heartbeat(before)
            # The run was cancelled or the worker is stopping. Neither deserves a traceback.
            category = ApplicationErrorCategory.BENIGN
            raise ApplicationError("the step was interrupted", category=category) from None
        finally:
            beating.cancel()
