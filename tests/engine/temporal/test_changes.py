"""The workflow, the worker or the run changes hands while Temporal holds the run."""

import asyncio
import itertools
import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.engine.steps import NO, YES, ask, chain, double, where
from tests.engine.temporal.cluster import PATIENCE_SECONDS, eventually
from wfengine import Refused, Step, Workflow


class Held:
    """A step that waits until it is released."""

    def __init__(self):
        self.entered, self.left, self.released = (threading.Event() for _ in range(3))
        self.step = Step("held", self._wait)

    async def _wait(self):
        self.entered.set()
        try:
            while not self.released.is_set():
                await asyncio.sleep(0.01)
        finally:
            self.left.set()


def test_a_workflow_that_the_worker_lacks_crashes_until_it_has_it(cluster):
    cluster.serve()
    run = cluster.runner().run_sync(chain(double, name="new"), 1)
    assert 'no workflow named "new"' in run.error.message
    assert cluster.backend().resume_sync(chain(double, name="new"), run.id).output == 2


def test_a_change_while_parked_is_refused_or_crashes_and_loses_nothing(cluster):
    calls = []
    flow, changed = chain(Step("first", lambda: calls.append(1)), ask), chain(where, ask)
    run = cluster.backend().run_sync(flow)
    with pytest.raises(Refused, match='no longer leads to "first"'):
        cluster.backend().resume_sync(changed, run.id, {"ask": YES})
    assert cluster.runner().get(run.id) == run
    # Only the worker has the change.
    error = cluster.runner().resume_sync(flow, run.id, {"ask": YES}).error
    assert error.code == "definition.changed" and '"first"' in error.message
    assert (cluster.backend().resume_sync(flow, run.id).output.ship, calls) == (True, [1])


def test_a_change_while_running_crashes_and_a_resume_repeats_no_finished_step(cluster):
    calls, held = [], Held()

    def build(name="s", items=(1, 2)):
        optional = Step("optional", lambda: calls.append(0) or 1 / 0, optional=True)
        each = Step(name, lambda item: calls.append(item))
        return (
            Workflow("f").then(optional).foreach(each, items=list(items)).then(held.step).commit()
        )

    cluster.serve(build())
    run_id, outcome = cluster.start(build())
    assert held.entered.wait(PATIENCE_SECONDS)
    cluster.stop_worker()
    cluster.serve(build(name="other"))
    assert outcome.result().error.code == "definition.changed"
    held.released.set()
    with pytest.raises(Refused, match="now decides"):
        cluster.backend().resume_sync(build(items=(3, 4)), run_id)
    assert (cluster.backend().resume_sync(build(), run_id).status, calls) == (
        "completed",
        [0, 1, 2],
    )


def test_other_items_on_the_next_worker_are_not_mixed_with_the_first(cluster):
    held = Held()

    def build(*items):
        item = chain(held.step, Step("tell", lambda ctx: ctx.item), name="item")
        return Workflow("f").foreach(item, items=list(items)).commit()

    cluster.serve(build("a", "b"))
    run_id, outcome = cluster.start(build("a", "b"))
    assert held.entered.wait(PATIENCE_SECONDS)
    cluster.stop_worker()
    held.released.set()
    cluster.serve(build("x", "y"))
    assert outcome.result().error.code == "definition.changed"
    assert cluster.backend().resume_sync(build("a", "b"), run_id).output == ["a", "b"]


def test_a_step_whose_worker_sees_other_items_is_not_run_even_if_optional(cluster):
    calls, fresh = [], itertools.count()
    each = Step("s", lambda item: calls.append(item), optional=True)
    flow = Workflow("f").foreach(each, items=lambda ctx: [next(fresh)], name="rows").commit()
    error = cluster.backend().run_sync(flow).error
    assert (error.code, error.path, calls) == ("definition.changed", "rows@0/s", [])


def test_a_slow_resume_of_a_terminated_run_does_not_undo_a_quick_one(cluster):
    calls, held, checking = [], Held(), threading.Event()
    has_completed = threading.Event()

    def build(callback=lambda ctx: None):
        last = Step("last", lambda: calls.append(1))
        return Workflow("f").map(callback).then(held.step).then(last).commit()

    cluster.serve(build())
    run_id, outcome = cluster.start(build())
    assert held.entered.wait(PATIENCE_SECONDS)
    asyncio.run(cluster.client.get_workflow_handle(run_id).terminate(reason="by an operator"))
    error = outcome.result().error
    assert error.code == "temporal.failed" and "by an operator" in error.message
    held.released.set()

    slow_to_check = build(lambda ctx: checking.set() or has_completed.wait(PATIENCE_SECONDS))
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(cluster.runner().resume_sync, slow_to_check, run_id)
        assert checking.wait(PATIENCE_SECONDS)
        assert cluster.runner().resume_sync(build(), run_id).status == "completed"
        has_completed.set()
    assert isinstance(slow.exception(), Refused) and calls == [1]


def test_a_run_of_another_format_does_not_hide_the_rest(cluster, monkeypatch):
    with monkeypatch.context() as newer_release:
        newer_release.setattr("wfengine.temporal.wire.FORMAT", 99)
        newer = cluster.backend().run_sync(chain(where))
    run = cluster.backend().run_sync(chain(where))
    eventually(lambda: len(cluster.runner().runs()) == 2)
    unreadable, readable = cluster.runner().runs()
    assert (unreadable.id, unreadable.error.code, readable) == (newer.id, "store.unreadable", run)


def test_of_two_resumes_that_race_one_is_refused(cluster):
    seen = []
    flow = chain(ask, Step("after", lambda verdict: seen.append(verdict.ship) or verdict.ship))
    run_id = cluster.backend().run_sync(flow).id

    async def race():
        resumes = (cluster.runner().resume(flow, run_id, {"ask": each}) for each in (YES, NO))
        return await asyncio.gather(*resumes, return_exceptions=True)

    results = asyncio.run(race())
    [winner] = [index for index, each in enumerate(results) if not isinstance(each, Refused)]
    assert seen == [results[winner].output] == [(YES, NO)[winner]["ship"]]


def test_a_cancel_reaches_the_running_step_and_logs_no_traceback(cluster, caplog):
    held = Held()
    cluster.serve(flow := chain(held.step))
    run_id, outcome = cluster.start(flow)
    assert held.entered.wait(PATIENCE_SECONDS)
    with pytest.raises(Refused, match="running right now"):
        cluster.runner().resume_sync(flow, run_id)
    assert cluster.runner().cancel(run_id).status == outcome.result().status == "cancelled"
    assert held.left.wait(PATIENCE_SECONDS)
    cluster.stop_worker()
    assert [each for each in caplog.records if each.levelno >= logging.WARNING] == []


def test_a_cancel_needs_no_worker_and_the_next_worker_starts_nothing(cluster):
    calls = []
    flow = chain(Step("s", lambda: calls.append(1)))
    run_id, outcome = cluster.start(flow)
    eventually(cluster.runner().runs)
    assert cluster.runner().cancel(run_id).status == "cancelled"
    cluster.serve(flow)
    assert (outcome.result().status, calls) == ("cancelled", [])
    assert (cluster.runner().resume_sync(flow, run_id).status, calls) == ("completed", [1])


def test_a_parked_run_is_read_cancelled_and_deleted_without_a_worker(cluster):
    run = cluster.backend().run_sync(chain(ask))
    cluster.stop_worker()
    assert cluster.runner().get(run.id) == run
    assert cluster.runner().cancel(run.id).status == "cancelled"
    cluster.runner().delete(run.id)
    with pytest.raises(Refused, match="there is no run"):
        cluster.runner().get(run.id)
