"""A task queue for one test, with a worker in a thread of the test's own process."""

import asyncio
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from temporalio.client import Client

from wfengine.temporal import TemporalRunner
from wfengine.temporal.hosts import Host
from wfengine.temporal.lookup import all_runs
from wfengine.temporal.requests import wait_for
from wfengine.temporal.worker import serving

PATIENCE_SECONDS = 60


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
        self._flows, self._options, self._stop = {}, None, None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop_worker()
        self._threads.shutdown(wait=False)

    def serve(self, *flows, **options):
        """The worker learns these flows. It is replaced if `Host`'s options are other than its."""
        self._flows.update({getattr(flow, "name", None): flow for flow in flows})
        if options != self._options:
            self.stop_worker()
            self._options, started = options, threading.Event()
            host = Host(self._flows, self.store, **options)
            self._worker = self._threads.submit(asyncio.run, self._work(host, started))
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
        """One that takes `Runner`'s options, and has the worker serve whatever it is to run."""
        runner = self.runner(on_event=on_event, deps=options.get("deps"))
        runner.prepare = lambda flow: self.serve(flow, **options)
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

    async def _work(self, host, started):
        loop, stopped = asyncio.get_running_loop(), asyncio.Event()
        async with serving(self.client, host, self.queue):
            self._stop = lambda: loop.call_soon_threadsafe(stopped.set)
            started.set()
            await stopped.wait()


class _Runner(TemporalRunner):
    """Lists only its own test's runs, and fails the test where a run is stuck."""

    def prepare(self, flow):
        pass

    async def run(self, flow, input=None):
        self.prepare(flow)
        return await asyncio.wait_for(super().run(flow, input), PATIENCE_SECONDS)

    async def resume(self, flow, run_id, answers=None):
        self.prepare(flow)
        return await asyncio.wait_for(super().resume(flow, run_id, answers), PATIENCE_SECONDS)

    def runs(self):
        return wait_for(all_runs(self._client, f"TaskQueue = '{self._task_queue}'"))
