"""A worker that is only busy is not taken for dead, and what waits for it is not stuck."""

import asyncio
import ctypes
import time
from datetime import timedelta

import pytest
from temporalio.client import WorkflowHandle

from tests.engine.steps import ask, chain, double
from tests.engine.support import in_loop, until
from wfengine import Refused, Step, Workflow
from wfengine.temporal.wire import HEARTBEAT_TIMEOUT

pytestmark = pytest.mark.slow

TIMEOUT_SECONDS = 2


@pytest.fixture
def impatient(monkeypatch):
    timeout = timedelta(seconds=TIMEOUT_SECONDS)
    monkeypatch.setattr("wfengine.temporal.wire.HEARTBEAT_TIMEOUT", timeout)
    for module in ("activities", "worker"):
        monkeypatch.setattr(f"wfengine.temporal.{module}.HEARTBEAT_INTERVAL", timeout / 6)


def deliveries(cluster, run_id):
    """How often Temporal gave out each step."""
    events = [event for history in cluster.histories(run_id) for event in history]
    started = [event.activity_task_started_event_attributes.attempt for event in events]
    return list(filter(None, started))


def test_many_steps_that_compute_are_each_run_once(cluster):
    starts = []

    def compute():
        starts.append(time.monotonic())
        while time.monotonic() < starts[0] + HEARTBEAT_TIMEOUT.total_seconds() + 2:
            pass

    flow = Workflow("f").foreach(Step("s", compute), items=list(range(80)), concurrency=80)
    run = cluster.backend().run_sync(flow.commit())
    # On a busy machine Temporal may still give a step out again, and gets the first attempt back.
    assert (run.error, len(starts)) == (None, 80)


def test_a_step_that_blocks_the_event_loop_keeps_its_heartbeat(cluster, impatient):
    async def block():
        time.sleep(TIMEOUT_SECONDS + 1)

    assert deliveries(cluster, cluster.backend().run_sync(chain(Step("s", block))).id) == [1]


def test_a_step_that_stops_every_thread_is_collected_and_not_run_again(cluster, impatient):
    calls = []

    def hold_the_interpreter():
        calls.append(1)
        ctypes.PyDLL(None).sleep(TIMEOUT_SECONDS + 2)
        return "done"

    run = cluster.backend().run_sync(chain(Step("s", hold_the_interpreter)))
    assert (run.output, calls, deliveries(cluster, run.id)) == ("done", [1], [2])


def test_a_query_that_a_dead_worker_took_is_asked_again(cluster, monkeypatch):
    query, asked = WorkflowHandle.query, []

    async def lose_the_first(handle, *arguments, **options):
        asked.append(arguments)
        if len(asked) == 1:  # Nobody polls its queue, so to the sender it is the same.
            handle = await cluster.client.start_workflow("other", id=cluster.queue, task_queue="-")
        return await query(handle, *arguments, **options)

    monkeypatch.setattr(WorkflowHandle, "query", lose_the_first)
    monkeypatch.setattr("wfengine.temporal.attempts._QUERY_TIMEOUTS", [timedelta(seconds=1)] * 9)
    run = cluster.backend().run_sync(chain(Step("length", lambda text: len(text))), "x" * 9_000)
    assert (run.output, asked[1], deliveries(cluster, run.id)) == (9_000, asked[0], [1])


@in_loop
async def test_listing_leaves_the_event_loop_free(cluster):
    runner, flow = cluster.runner(), chain(double, ask)
    async with runner.serving(flow):
        run = await runner.run(flow, 1)
    for listing, expected in ((runner.runs_async, [run]), (runner.questions_async, run.pending)):
        await until(lambda: runner.runs() == [run])
        # The unwrapped method, since the test's runner sleeps before it lists.
        task = asyncio.ensure_future(getattr(type(runner).__base__, listing.__name__)(runner))
        await asyncio.sleep(0)
        assert not task.done()
        assert await task == expected


@in_loop
async def test_two_blocks_serve_one_queue_and_bound_their_steps(cluster):
    going, most = [], []

    async def work(ctx):
        going.append(ctx.deps)
        most.append(going.count(ctx.deps))
        await asyncio.sleep(0.1)
        going.remove(ctx.deps)
        return ctx.deps

    flow = Workflow("f").foreach(Step("s", work), items=list(range(20)), concurrency=20).commit()
    one, two = cluster.runner(deps="one"), cluster.runner(deps="two")
    async with one.serving(flow, max_runs=2), two.serving(flow, max_runs=2):
        assert (set((await one.run(flow)).output), max(most)) == ({"one", "two"}, 2)
        with pytest.raises(Refused, match="name them in one `serving`"):
            async with one.serving(chain(double)):
                pass
