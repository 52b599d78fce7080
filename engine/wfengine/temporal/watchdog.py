"""Ends an execution whose callbacks are too slow for Temporal.

The SDK gives workflow code 2 s between two waits, then fails the task, which Temporal tries again
for ever. The workflow never gets far enough to end itself, so its worker does that for it.
"""

import asyncio
import contextlib
import time
from collections import defaultdict
from typing import Any, NoReturn

from temporalio.client import Client
from temporalio.service import RPCError
from temporalio.worker import UnsandboxedWorkflowRunner, WorkflowInstance, WorkflowInstanceDetails

TOO_SLOW = (
    "the workflow's callbacks took over 2 s, which Temporal forbids: move slow work to a step"
)

_NEAR_SDK_LIMIT_SECONDS = 1.95
_PATIENCE_SECONDS = 3.5  # One overrun is forgiven, since a busy machine may be its cause.
_POLL_SECONDS = 0.5


class Watchdog(UnsandboxedWorkflowRunner):
    """Knows an execution by its workflow id and run id."""

    def __init__(self) -> None:
        self._busy_since: dict[tuple[str, str], float] = {}
        self._overrun: dict[tuple[str, str], float] = defaultdict(float)

    def create_instance(self, det: WorkflowInstanceDetails) -> WorkflowInstance:
        instance = super().create_instance(det)
        activate, execution = instance.activate, (det.info.workflow_id, det.info.run_id)

        def timed(act: Any) -> Any:
            self._busy_since[execution] = started = time.monotonic()
            try:
                return activate(act)
            finally:
                self._busy_since.pop(execution, None)
                if (seconds := time.monotonic() - started) > _NEAR_SDK_LIMIT_SECONDS:
                    self._overrun[execution] += seconds

        instance.activate = timed  # type: ignore[method-assign]
        return instance

    async def watch(self, client: Client) -> NoReturn:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            # Copied, because the SDK's threads write to both.
            ongoing = [
                (each, time.monotonic() - since) for each, since in self._busy_since.copy().items()
            ]
            for execution, seconds in (*self._overrun.copy().items(), *ongoing):
                if seconds > _PATIENCE_SECONDS:
                    self._overrun.pop(execution, None)
                    self._busy_since.pop(execution, None)
                    handle = client.get_workflow_handle(execution[0], run_id=execution[1])
                    with contextlib.suppress(RPCError):  # It has ended, or will overrun again.
                        await handle.terminate(reason=TOO_SLOW)
