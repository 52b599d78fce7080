import asyncio
import subprocess
import sys

import pytest

from tests.engine.steps import YES, ask, chain, double
from tests.engine.support import in_loop, until
from tests.engine.temporal import poisoned
from tests.engine.temporal.cluster import PATIENCE_SECONDS, eventually
from wfengine import Step, Workflow
from wfengine.temporal import TemporalRunner

pytestmark = pytest.mark.slow


def test_a_step_that_kills_its_worker_is_stopped_and_those_beside_it_go_on(
    cluster, temporal_address
):
    runner, workers = cluster.runner(), []
    ids = [asyncio.run(runner.start(poisoned.flow, each)).id for each in (True, False, False)]

    def have_ended():
        if not workers or workers[-1].poll() is not None:
            command = [sys.executable, poisoned.__file__, temporal_address, cluster.queue]
            workers.append(subprocess.Popen(command))
        return all(runner.get(each).status != "in_progress" for each in ids)

    try:
        eventually(have_ended)
    finally:
        workers[-1].kill()
        workers[-1].wait()
    poison, *others = map(runner.get, ids)
    assert (poison.error.code, len(workers)) == ("worker.lost", 4)
    assert '"work" has lost its worker 3 times' in poison.error.message
    assert [each.status for each in others] == ["completed"] * 2


@in_loop
async def test_a_worker_that_is_stopped_costs_a_step_no_try(cluster):
    calls, runner = [], cluster.runner()

    async def work():
        calls.append(1)
        await asyncio.sleep(PATIENCE_SECONDS if len(calls) < 3 else 0)

    run = await runner.start(flow := chain(Step("s", work)))
    for count in (1, 2):
        async with runner.serving(flow, max_tries=1, grace=0):
            await until(lambda: len(calls) == count)  # noqa: B023
    async with runner.serving(flow, max_tries=1):
        assert (await runner.wait(run.id)).status == "completed"


@in_loop
async def test_a_terminated_run_keeps_its_queue_its_answers_and_its_events(cluster):
    released = asyncio.Event()
    held = Step("held", released.wait)
    flow = Workflow("f").parallel([chain(ask, name="a"), ask, held]).commit()
    elsewhere = TemporalRunner(cluster.client, task_queue="nobody polls this")
    async with cluster.runner().serving(flow, grace=0) as runner:
        run = await runner.start(flow)
        await until(lambda: runner.get(run.id).pending)
        first, second = runner.get(run.id).pending
        await runner.answer(flow, run.id, {first.id: YES})
        await cluster.client.get_workflow_handle(run.id).terminate()
        before = [event async for event in runner.events(run.id)]
        assert (before[-1].kind, runner.questions()) == ("crashed", [second])
        released.set()
        await elsewhere.answer(flow, run.id, {second.id: YES})
        assert (await runner.wait(run.id)).status == "completed"
        assert [event async for event in runner.events(run.id)][: len(before)] == before


def test_a_cancel_and_a_resume_from_elsewhere_leave_a_failed_run_on_its_queue(cluster):
    flow = chain(ask, Step("two", lambda: 1), double)
    elsewhere = TemporalRunner(cluster.client, task_queue="nobody polls this")
    run = cluster.backend().run_sync(flow)
    for change in (elsewhere.cancel, lambda run_id: elsewhere.resume_sync(flow, run_id)):
        asyncio.run(cluster.client.get_workflow_handle(run.id).terminate())
        change(run.id)
        described = asyncio.run(cluster.client.get_workflow_handle(run.id).describe())
        assert described.task_queue == cluster.queue
