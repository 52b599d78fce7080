"""Random workflows, interrupted after every event, end as if they had been left alone."""

import itertools
import zlib

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.engine.steps import Verdict
from wfengine import Questionnaire, Retry, Step, Workflow

SHAPES = st.recursive(
    st.tuples(st.sampled_from(["sync", "async", "flaky", "optional", "ask"])),
    lambda inner: (
        st.tuples(st.sampled_from(["then", "parallel", "branch"]), inner, inner)
        | st.tuples(st.sampled_from(["foreach", "fan-out", "loop"]), inner)
    ),
    max_leaves=4,
).filter(lambda shape: 2 <= str(shape).count("(") <= 6)


class Interrupted(Exception):
    pass


def mix(ctx):
    """Depends on the place and the input, so that a value that goes astray changes the output."""
    return zlib.crc32(repr((ctx.path, ctx.input, ctx.item)).encode())


def build(shape, names, on_call):
    def work(ctx) -> tuple[int, str]:
        on_call(ctx.path)
        if kind == "optional" or (kind == "flaky" and ctx.attempt == 1):
            raise ValueError
        return mix(ctx), kind

    async def work_async(ctx) -> tuple[int, str]:
        return work(ctx)

    kind, name = shape[0], f"n{next(names)}"
    bodies = [build(each, names, on_call) for each in shape[1:]]
    flow = Workflow(name)
    match kind:
        case "ask":
            return Questionnaire(name, output=Verdict, show=lambda ctx: str(mix(ctx)))
        case "then":
            flow.then(bodies[0]).map(mix).then(bodies[1])
        case "parallel":
            flow.parallel(bodies)
        case "branch":
            flow.branch([(lambda ctx: mix(ctx) % 2, bodies[0]), (lambda ctx: True, bodies[1])])
        case "foreach" | "fan-out":
            width = 1 if kind == "foreach" else 2
            flow.foreach(bodies[0], items=lambda ctx: [mix(ctx), 0], concurrency=width)
        case "loop":
            flow.do_while(bodies[0], lambda ctx: ctx.iteration < 2)
        case _:
            function = work_async if kind == "async" else work
            return Step(name, function, retry=Retry(2), optional=kind == "optional")
    return flow.commit()


def finish(backend, shape, stop_after):
    """The run's output, and how many events it took."""
    events, finished, repeated = [], set(), []
    flow = build(shape, itertools.count(), lambda path: path in finished and repeated.append(path))

    def on_event(event):
        events.append(event)
        if event.kind in ("finished", "gave_up", "answered"):
            assert event.path not in finished
            finished.add(event.path)
        if len(events) == stop_after:
            raise Interrupted

    run = None
    while run is None or run.status != "completed":
        runner = backend(on_event=on_event)
        try:
            if run is None:
                run = runner.run_sync(flow, 1)
            else:
                answers = {each.path: {"ship": True, "note": each.text} for each in run.pending}
                run = runner.resume_sync(flow, run.id, answers)
            assert run.status in ("blocked", "completed")
        except Interrupted:
            run = runner.get(events[0].run_id)
    assert repeated == []
    return backend().resume_sync(flow, run.id).output, len(events)


SEEDED = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


@settings(SEEDED, max_examples=25)
@given(shape=SHAPES)
def test_an_interruption_after_any_event_changes_nothing(local, shape):
    """Local only: on Temporal, `on_event` runs in the caller and cannot interrupt a worker."""
    expected, events = finish(local, shape, stop_after=None)
    for stop_after in range(1, events + 1):
        assert finish(local, shape, stop_after)[0] == expected


@settings(SEEDED, max_examples=10)
@given(shape=SHAPES)
def test_temporal_gives_the_local_output_though_it_hands_over_at_every_step(
    local, cluster, monkeypatch, shape
):
    monkeypatch.setattr("wfengine.temporal.execution._MAX_HISTORY_EVENTS", 5)
    assert finish(cluster.backend, shape, None)[0] == finish(local, shape, None)[0]
