"""A task queue for one test, with a worker in a thread of the test's own process."""

import asyncio
import contextlib
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from temporalio.client import Client

from wfengine import CommittedWorkflow
from wfengine.temporal import TemporalRunner, wire
from wfengine.temporal.hosts import Host
from wfengine.temporal.lookup import OURS
from wfengine.temporal.worker import serving

PATIENCE_SECONDS = 60
INDEX_LAG_SECONDS = 0.15


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.02)
    return result


class Cluster:
    def __init__(self, address, store):
        self.client = asyncio.run(Client.connect(address))
        self.queue, self.store = uuid.uuid4().hex, store
        self._threads = ThreadPoolExecutor()
        self._flows, self._options, self._stop = {self.queue: {}}, None, None
        self.servings = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop_worker()
        self._threads.shutdown(wait=False)

    def serve(self, *flows, **options):
        """The worker learns these flows. It is replaced if `Host`'s options are other than its."""
        queues = set(self._flows)
        for flow in flows:
            if isinstance(flow, CommittedWorkflow):
                self._flows.setdefault(wire.queue_for(self.queue, flow), {})[flow.name] = flow
        if options != self._options or queues != set(self._flows):
            self.stop_worker()
            self._options, started = options, threading.Event()
            hosts = {
                queue: Host(each, self.store, **options) for queue, each in self._flows.items()
            }
            self._worker = self._threads.submit(asyncio.run, self._work(hosts, started))
            assert started.wait(PATIENCE_SECONDS), self._worker.result(0)

    def stop_worker(self):
        if self._stop:
            self._stop()
            self._worker.result(PATIENCE_SECONDS)
            self._options = self._stop = None

    def runner(self, **options):
        """One that leaves the worker to the test."""
        return _Runner(self.client, task_queue=self.queue, store=self.store, **options)

    def backend(self, on_event=None, **options):
        """One that takes `Runner`'s options, and has a worker for just what `Runner` performs."""
        runner = _Backend(
            self.client, task_queue=self.queue, store=self.store, on_event=on_event, **options
        )
        runner.cluster, runner.options = self, options
        return runner

    def start(self, flow, input=None):
        """The id of a new run, and the future of how it stops."""
        events = []
        outcome = self._threads.submit(self.runner(on_event=events.append).run_sync, flow, input)
        return eventually(lambda: events)[0].run_id, outcome

    def histories(self, run_id):
        """The events of each of the run's executions, latest first."""

        async def fetch():
            found, execution = [], None
            while execution != "":
                handle = self.client.get_workflow_handle(run_id, run_id=execution)
                found.append((await handle.fetch_history()).events)
                started = found[-1][0].workflow_execution_started_event_attributes
                execution = started.continued_execution_run_id
            return found

        return asyncio.run(fetch())

    async def _work(self, hosts, started):
        loop, stopped = asyncio.get_running_loop(), asyncio.Event()
        async with serving(self.client, hosts):
            self._stop = lambda: loop.call_soon_threadsafe(stopped.set)
            started.set()
            await stopped.wait()


class _Runner(TemporalRunner):
    """Lists only its own test's runs, and fails the test where a run is stuck."""

    @property
    def _scope(self):
        return f"{OURS} AND TaskQueue STARTS_WITH '{self._task_queue}'"

    async def run(self, *arguments, **options):
        return await asyncio.wait_for(super().run(*arguments, **options), PATIENCE_SECONDS)

    async def resume(self, *arguments, **options):
        return await asyncio.wait_for(super().resume(*arguments, **options), PATIENCE_SECONDS)

    async def runs_async(self, *arguments):
        await asyncio.sleep(INDEX_LAG_SECONDS)
        return await super().runs_async(*arguments)

    async def questions_async(self, *arguments):
        await asyncio.sleep(INDEX_LAG_SECONDS)
        return await super().questions_async(*arguments)


class _Backend(_Runner):
    async def run(self, flow, *arguments, **options):
        self._have_served(flow)
        return await super().run(flow, *arguments, **options)

    async def resume(self, flow, *arguments, **options):
        self._have_served(flow)
        return await super().resume(flow, *arguments, **options)

    async def start(self, *arguments, **options):
        self.cluster.stop_worker()
        return await super().start(*arguments, **options)

    async def answer(self, *arguments, **options):
        self.cluster.stop_worker()
        return await super().answer(*arguments, **options)

    @contextlib.asynccontextmanager
    async def serving(self, *flows, **options):
        self.cluster.stop_worker()
        self.cluster.servings += 1
        try:
            async with super().serving(*flows, **options):
                yield self
        finally:
            self.cluster.servings -= 1

    def _have_served(self, flow):
        if not self.cluster.servings:
            self.cluster.serve(flow, **self.options)
