"""A Temporal worker for committed workflows."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from datetime import timedelta

from temporalio import workflow
from temporalio.client import Client
from temporalio.worker import Worker

from wfengine.running.executor import warn_of_stray_stubs
from wfengine.temporal.activities import HEARTBEAT_INTERVAL, Activities
from wfengine.temporal.execution import Execution
from wfengine.temporal.hosts import HOSTS, Host
from wfengine.temporal.watchdog import Watchdog
from wfengine.temporal.wire import DEFAULT_TASK_QUEUE

DEFAULT_MAX_STEPS = 100


@contextlib.asynccontextmanager
async def serving(
    client: Client,
    host: Host,
    task_queue: str = DEFAULT_TASK_QUEUE,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> AsyncIterator[Worker]:
    """Takes work for as long as the block lasts."""
    warn_of_stray_stubs(host.stubs, host.flows.values())
    HOSTS[task_queue] = host
    watchdog = Watchdog()
    with contextlib.ExitStack() as stack:
        activities = stack.enter_context(contextlib.closing(Activities(client, host)))
        stack.callback(asyncio.ensure_future(watchdog.watch(client)).cancel)
        async with Worker(
            client,
            task_queue=task_queue,
            # Only a label. The default is a hash of every loaded module, which takes seconds.
            build_id="wfengine",
            workflows=[Execution],
            activities=[activities.run_step],
            unsandboxed_workflow_runner=watchdog,
            max_concurrent_activities=max_steps,
            max_heartbeat_throttle_interval=HEARTBEAT_INTERVAL,
            # How long a dead worker's runs wait before another takes them up.
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
            # Otherwise Temporal would try a changed definition again for ever.
            workflow_failure_exception_types=[workflow.NondeterminismError],
        ) as worker:
            yield worker
