"""Each of Temporal's limits is handled or ends in a clear error, and never in a stuck run."""

import gc
import random
import threading
import time
from collections import Counter

import pytest

from tests.engine.conftest import development_server
from tests.engine.steps import YES, ask, chain, double, pending, where
from tests.engine.temporal.cluster import PATIENCE_SECONDS, Cluster
from wfengine import Refused, Retry, Step, Workflow
from wfengine.temporal.context_replayer import ContextReplayer

pytestmark = pytest.mark.slow


def noise(size, seed=0):
    """Text that compresses to `size` bytes at best."""
    return random.Random(seed).randbytes(size).hex()


@pytest.mark.parametrize("options", [{"retry": Retry(3)}, {"optional": True}])
def test_an_output_over_2_mb_names_its_step_and_is_not_retried_or_passed_over(cluster, options):
    calls = []
    large = Step("large", lambda: calls.append(1) or "x" * 2_100_000, **options)
    run = cluster.backend().run_sync(chain(double, large), 1)
    assert (run.error.code, run.error.path, calls) == ("output.too_large", "large", [1])
    mended = chain(double, Step("large", lambda number: number))
    assert cluster.backend().resume_sync(mended, run.id).output == 2


def test_outputs_that_add_up_name_the_step_that_passes_the_limit(cluster):
    flow = Workflow("f").foreach(Step("s", lambda seed: noise(500_000, seed)), name="rows")
    error = cluster.backend().run_sync(flow.commit(), [0, 1, 2, 3]).error
    assert (error.code, error.path) == ("output.too_large", "rows@2/s")


def test_a_sibling_of_an_output_that_does_not_fit_is_kept(cluster):
    calls, has_failed = [], threading.Event()
    small = Step("small", lambda: calls.append(has_failed.wait(PATIENCE_SECONDS)))

    def build(size):
        large = Step("large", lambda: noise(size, seed=1))
        first = Step("first", lambda: noise(700_000))
        return Workflow("f").then(first).parallel([large, small]).map(lambda ctx: 1).commit()

    runner = cluster.backend(on_event=lambda event: event.kind == "failed" and has_failed.set())
    run = runner.run_sync(build(700_000))
    assert (run.error.code, run.error.path) == ("output.too_large", "parallel-1/large")
    assert (cluster.backend().resume_sync(build(1), run.id).output, calls) == (1, [True])


def test_a_last_callback_that_gives_too_much_loses_no_step(cluster):
    calls, large = [], noise(2_000_000)
    first = Step("first", lambda: calls.append(1))
    run = cluster.backend().run_sync(Workflow("f").then(first).map(lambda ctx: large).commit())
    assert run.error.code == "output.too_large"
    mended = Workflow("f").then(first).map(lambda ctx: 1).commit()
    assert (cluster.backend().resume_sync(mended, run.id).output, calls) == (1, [1])


def test_an_input_may_pass_2_mb_only_if_it_compresses(cluster):
    flow = chain(Step("length", lambda text: len(text)))
    assert cluster.backend().run_sync(flow, "x" * 5_000_000).output == 5_000_000
    with pytest.raises(Refused, match="2 MB"):
        cluster.backend().run_sync(flow, noise(2_000_000))


@pytest.mark.parametrize("seconds", [2.2, 60], ids=["overruns", "hangs"])
def test_a_callback_too_slow_for_temporal_crashes_the_run_and_loses_no_step(cluster, seconds):
    calls, events, mended = [], [], threading.Event()
    flow = Workflow("f").then(Step("first", lambda: calls.append(1)))
    flow = flow.map(lambda ctx: mended.wait(seconds)).commit()
    run = cluster.backend(on_event=events.append).run_sync(flow)
    mended.set()
    assert (run.error.code, events[-1].kind) == ("callback.too_slow", "crashed")
    assert (cluster.backend().resume_sync(flow, run.id).output, calls) == (True, [1])


def test_a_worker_does_not_keep_every_execution_of_a_long_run(cluster, monkeypatch):
    monkeypatch.setattr("wfengine.temporal.execution._MAX_HISTORY_EVENTS", 5)

    def count_replayers() -> int:
        gc.collect()
        return sum(type(each) is ContextReplayer for each in gc.get_objects())

    count = Step("count", count_replayers)
    flow = Workflow("f").then(count, name="before").foreach(where, items=list(range(8)))
    flow = flow.then(count).map(lambda ctx: ctx.input - ctx.result("before"))
    run = cluster.backend().run_sync(flow.commit())
    assert len(cluster.histories(run.id)) > 4 and run.output <= 1


def test_a_history_past_the_servers_limit_leaves_a_run_that_can_be_resumed(tmp_path, monkeypatch):
    """With every limit at a tenth of its size or less."""
    monkeypatch.setattr("wfengine.temporal.wire.MAX_PAYLOAD_BYTES", 190_000)
    for module in ("port", "snapshot"):
        monkeypatch.setattr(f"wfengine.temporal.{module}.FOR_OUTPUTS", 150_000)
    calls, together = [], threading.Barrier(8, timeout=PATIENCE_SECONDS)

    def build(make):
        each = Step("s", lambda seed: calls.append(seed) or make(seed))
        flow = Workflow("f").foreach(each, items=list(range(8)), concurrency=8)
        return flow.map(lambda ctx: len(ctx.input)).commit()

    def large(text):
        # Apart, since replies that come all at once end the execution before the server does.
        return build(lambda seed: (text(seed), together.wait(), time.sleep(seed * 0.2))[0])

    limits = "limit.historySize.error=250000", "limit.historySize.warn=250000"
    with development_server(tmp_path, *limits) as address, Cluster(address, tmp_path) as cluster:
        assert cluster.backend().run_sync(large(lambda seed: "x" * 100_000)).output == 8
        run = cluster.backend().run_sync(large(lambda seed: noise(45_000, seed)))
        assert run.error.code == "temporal.failed" and "size" in run.error.message
        calls.clear()
        assert cluster.backend().resume_sync(build(str), run.id).output == 8
        assert 0 < len(calls) < 8  # The outputs that fit were kept.


def test_events_that_do_not_fit_lose_their_data_and_the_run_goes_on(cluster):
    def chatter(ctx):
        for seed, size in enumerate((2_000_000, 100_000, 100_000, 1)):
            ctx.emit("blob", noise(size, seed))

    events = []
    assert not cluster.backend(on_event=events.append).run_sync(chain(Step("s", chatter))).error
    emitted = [each.data for each in events if each.kind == "emitted"]
    assert [bool(each["data"]) for each in emitted] == [False, True, False, True]
    assert [each.get("is_truncated") for each in emitted] == [True, None, True, None]


def test_a_step_deep_in_fan_outs_is_reached(cluster):
    flow = chain(double)
    for level in range(15):
        flow = Workflow(f"w{level}").parallel([flow]).map(lambda ctx: sum(ctx.input.values()))
        flow = flow.commit()
    assert cluster.backend().run_sync(chain(flow, double), 1).output == 4


def test_a_long_history_is_handed_over_with_its_retries_and_questions(cluster, monkeypatch):
    monkeypatch.setattr("wfengine.temporal.execution._MAX_HISTORY_EVENTS", 15)
    calls = Counter()

    def flaky(number: int, ctx) -> int:
        calls[number, ctx.attempt] += 1
        assert ctx.attempt == 3 or number % 3
        return number

    item = Workflow("item").then(Step("s", flaky, retry=Retry(3, backoff=0.001)))
    item = item.branch([(lambda ctx: ctx.item % 5 == 0, ask)], name="if")
    item = item.map(lambda ctx: ctx.result("s")).commit()
    flow = Workflow("f").foreach(item, concurrency=4, name="rows").commit()
    run = cluster.backend().run_sync(flow, list(range(12)))
    assert pending(run) == [f"rows@{index}/item/if/ask" for index in (0, 5, 10)]
    assert len(cluster.histories(run.id)) > 3
    run = cluster.backend().resume_sync(flow, run.id, dict.fromkeys(pending(run), YES))
    assert run.output == list(range(12))
    retries = [(number, attempt) for number in (0, 3, 6, 9) for attempt in (2, 3)]
    assert calls == Counter([*((number, 1) for number in range(12)), *retries])
