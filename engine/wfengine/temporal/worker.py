"""A Temporal worker for committed workflows.

It talks to Temporal from a thread and an event loop of its own, so that a step or a request
handler that holds up the application's loop delays no heartbeat. Steps run on the application's
loop, to which its `deps` belong.
"""

import asyncio
import concurrent.futures
import contextlib
import contextvars
from collections.abc import AsyncIterator, Callable, Mapping
from datetime import timedelta

from temporalio import workflow
from temporalio.client import Client
from temporalio.service import ServiceClient
from temporalio.worker import Worker

from wfengine.errors import Refused
from wfengine.shape import quoted
from wfengine.temporal.activities import HEARTBEAT_INTERVAL, Activities
from wfengine.temporal.attempts import Attempts
from wfengine.temporal.execution import Execution
from wfengine.temporal.hosts import HOSTS, Host
from wfengine.temporal.watchdog import Watchdog

DEFAULT_MAX_STEPS = 100

_LONGEST_GRACE_SECONDS = 365 * 86_400  # The SDK takes no infinite one.

_queues_served: list[str] = []


@contextlib.asynccontextmanager
async def serving(
    client: Client, hosts: Mapping[str, Host], max_steps: int = DEFAULT_MAX_STEPS, grace: float = 0
) -> AsyncIterator[None]:
    """Polls each host's task queue while the block lasts. Running steps then get `grace` s."""
    shared = hosts.keys() & _queues_served
    for queue in shared:
        if hosts[queue].flows.keys() != HOSTS[queue].flows.keys():
            raise Refused(
                f"task queue {quoted(queue)} is served here with other workflows, and a worker"
                " gets the runs of all: name them in one `serving`, or use another task queue"
            )
    HOSTS.update(hosts)
    _queues_served.extend(hosts)
    try:
        if shared:  # The SDK allows one worker for each connection and queue.
            settings = client.config()
            settings["service_client"] = await ServiceClient.connect(client.service_client.config)
            client = Client(**settings)
        async with _working(client, hosts, max_steps, grace):
            yield
    finally:
        for queue in hosts:
            _queues_served.remove(queue)


@contextlib.asynccontextmanager
async def _working(
    client: Client, hosts: Mapping[str, Host], max_steps: int, grace: float
) -> AsyncIterator[None]:
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    attempts, watchdog = Attempts(client, hosts), Watchdog()
    activities = Activities(hosts, attempts, loop, max_steps)
    stopping: concurrent.futures.Future[None] = concurrent.futures.Future()

    def new_worker(queue: str) -> Worker:
        return Worker(
            client,
            task_queue=queue,
            # Only a label. The default is a hash of every loaded module, which takes seconds.
            build_id="wfengine",
            workflows=[Execution],
            activities=[activities.run_step],
            unsandboxed_workflow_runner=watchdog,
            max_concurrent_activities=max_steps,
            max_heartbeat_throttle_interval=HEARTBEAT_INTERVAL,
            graceful_shutdown_timeout=timedelta(seconds=min(grace, _LONGEST_GRACE_SECONDS)),
            # How long a dead worker's runs wait before another takes them up.
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
            # Otherwise Temporal would try a changed definition again for ever.
            workflow_failure_exception_types=[workflow.NondeterminismError],
        )

    async def work(on_start: Callable[[], object]) -> None:
        async with contextlib.AsyncExitStack() as stack:
            stack.callback(asyncio.ensure_future(watchdog.watch(client)).cancel)
            workers = [await stack.enter_async_context(new_worker(each)) for each in hosts]
            on_start()
            await asyncio.shield(asyncio.wrap_future(stopping))
            await asyncio.gather(*(worker.shutdown() for worker in workers))

    def end_the_block(_: object) -> None:
        """A worker that has failed for good must not seem to serve."""
        if task and not stopping.done():
            task.cancel()

    started, thread = asyncio.Event(), concurrent.futures.ThreadPoolExecutor(1, "wfengine-worker")
    working = loop.run_in_executor(
        thread,
        contextvars.copy_context().run,
        asyncio.run,
        work(lambda: loop.call_soon_threadsafe(started.set)),
    )
    working.add_done_callback(end_the_block)
    thread.shutdown(wait=False)
    try:
        await started.wait()
        yield
    finally:
        stopping.set_result(None)
        try:
            await working
        finally:
            await attempts.close()
