import asyncio
import sys
import threading
import time

import pytest

from tests.engine.steps import ask, chain, double, fail, where
from wfengine import Refused, Retry, Step, Workflow


async def hang():
    await asyncio.Event().wait()


@pytest.mark.parametrize(("attempts", "status"), [(2, "crashed"), (3, "completed")])
def test_retry_counts_the_first_attempt_and_starts_from_the_same_input(backend, attempts, status):
    seen = []

    def flaky(values: list, ctx):
        values.append(ctx.attempt)
        seen.append(values)
        assert ctx.attempt == 3

    run = backend().run_sync(chain(Step("s", flaky, retry=Retry(attempts, backoff=0.001))), [])
    assert (run.status, seen) == (status, [[1], [2], [3]][:attempts])


def test_input_that_fails_its_schema_is_not_retried(backend):
    events = []
    flow = chain(Step("s", double.fn, retry=Retry(3)))
    assert backend(on_event=events.append).run_sync(flow, "x").error.code == "input.invalid"
    assert [each.kind for each in events].count("started") == 1


def test_a_timeout_stops_an_async_step(backend):
    assert backend().run_sync(chain(Step("s", hang, timeout=0.01))).error.code == "step.timeout"


@pytest.mark.parametrize("error", [TimeoutError, SystemExit, StopIteration, asyncio.CancelledError])
def test_whatever_a_step_raises_is_its_own_failure(backend, error):
    def raises():
        raise error

    assert backend().run_sync(chain(Step("s", raises, timeout=60))).error.code == "step.failed"


@pytest.mark.parametrize("error", [ValueError, SystemExit, asyncio.CancelledError])
def test_a_callback_that_raises_crashes_the_run_until_it_is_mended(backend, error):
    calls = []

    def raises(ctx):
        raise error

    first = Step("first", lambda: calls.append(1))
    run = backend().run_sync(Workflow("f").then(first).map(raises).commit())
    assert (run.error.code, run.error.path) == ("callback.failed", "map-1")
    mended = Workflow("f").then(first).map(lambda ctx: 2).commit()
    assert (backend().resume_sync(mended, run.id).output, calls) == (2, [1])


def test_a_retry_never_overlaps_a_timed_out_thread(backend):
    seen = []

    def slow(ctx):
        seen.append(("start", ctx.attempt))
        time.sleep(0.2 if ctx.attempt == 1 else 0)
        seen.append(("end", ctx.attempt))

    backend().run_sync(chain(Step("s", slow, timeout=0.05, retry=Retry(3))))
    assert seen[:3] == [("start", 1), ("end", 1), ("start", 2)]


def test_a_last_attempt_that_hangs_does_not_hold_the_run(backend):
    release = threading.Event()
    run = backend().run_sync(chain(Step("s", lambda: release.wait(), timeout=0.01)))
    release.set()
    assert run.error.code == "step.timeout"


def test_optional_gives_none_and_is_not_tried_again_on_resume(backend):
    calls = []
    optional = Step("s", lambda: sys.exit(calls.append(1)), optional=True, retry=Retry(2))
    flow = Workflow("f").then(optional).then(ask).map(lambda ctx: [ctx.result("s")]).commit()
    run = backend().resume_sync(flow, backend().run_sync(flow).id, {"ask": {"ship": True}})
    assert (run.output, calls) == ([None], [1, 1])


def test_a_failure_drains_and_a_resume_does_only_the_rest(backend):
    calls, failed = [], threading.Event()

    async def work(number):
        calls.append(number)
        if number == 0:
            await asyncio.to_thread(failed.wait, 20)
        elif not failed.is_set():
            raise ValueError("no luck")
        return number

    flow = Workflow("f").foreach(Step("s", work), concurrency=2, name="rows").commit()
    runner = backend(on_event=lambda event: event.kind == "failed" and failed.set())
    run = runner.run_sync(flow, [0, 1, 2])
    assert (run.status, run.error.path, sorted(calls)) == ("crashed", "rows@1/s", [0, 1])
    assert "ValueError: no luck" in run.error.message
    run = backend().resume_sync(flow, run.id)
    assert (run.output, run.error, sorted(calls)) == ([0, 1, 2], None, [0, 1, 1, 2])


def test_a_failure_ends_the_backoff_of_a_sibling(backend):
    patient = Step("patient", fail.fn, retry=Retry(2, backoff=3600))
    flow = Workflow("f").parallel([patient, chain(where, fail)]).commit()
    assert backend().run_sync(flow).error.path == "parallel-1/flow/fail"


@pytest.mark.parametrize(
    ("limit", "width", "ceiling"), [(3, 3, 3), (None, 3, 4), (None, 6, 6), (1, 1, 1)]
)
def test_the_ceiling_counts_steps_across_nested_fan_outs(backend, limit, width, ceiling):
    running, counts, full = set(), [], asyncio.Event()

    async def work(ctx):
        running.add(ctx.path)
        counts.append(len(running))
        if len(running) == ceiling:
            full.set()
        await full.wait()
        await asyncio.sleep(0.001)
        running.remove(ctx.path)

    inner = Workflow("inner").foreach(Step("s", work, timeout=20), concurrency=width).commit()
    flow = Workflow("f", max_concurrency=limit).foreach(inner, concurrency=width).commit()
    assert backend().run_sync(flow, [[0] * width] * width).status == "completed"
    assert max(counts) == ceiling


def test_cancel_stops_a_running_step_and_the_run_resumes(backend):
    async def cancel_and_hang(ctx):
        backend().cancel(ctx.run_id)
        await hang()

    flow = chain(Step("s", cancel_and_hang), double)
    run = backend().run_sync(flow)
    assert run.status == backend().get(run.id).status == "cancelled"
    assert backend(stubs={"s": lambda ctx: 2}).resume_sync(flow, run.id).output == 4


def test_a_blocked_run_can_be_cancelled_but_not_a_completed_one(backend):
    assert backend().cancel(backend().run_sync(chain(ask)).id).status == "cancelled"
    with pytest.raises(Refused, match="completed"):
        backend().cancel(backend().run_sync(chain(where)).id)


def test_a_run_can_be_resumed_straight_after_a_cancel(backend):
    flow = chain(ask)
    run = backend().cancel(backend().run_sync(flow).id)
    assert backend().resume_sync(flow, run.id, {"ask": {"ship": True}}).status == "completed"


def test_a_cancel_while_a_resume_is_being_checked_counts(backend):
    doomed = []
    flow = Workflow("f").map(lambda ctx: doomed and backend().cancel(doomed.pop()))
    flow = flow.then(ask).then(where).commit()
    doomed.append(backend().run_sync(flow).id)
    assert backend().resume_sync(flow, doomed[0], {"ask": {"ship": True}}).status == "cancelled"
