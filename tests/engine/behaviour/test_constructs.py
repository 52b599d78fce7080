import asyncio

import pytest

from tests.engine.steps import YES, ask, chain, double, fail, where
from tests.engine.support import agent
from tests.engine.temporal.cluster import eventually
from wfengine import Refused, Step, Workflow


def test_each_node_gets_the_output_before_it(backend):
    flow = Workflow("f").then(double).map(lambda ctx: ctx.input + 1).then(double, name="again")
    run = backend().run_sync(flow.commit(), 3)
    assert (run.status, run.output, run.error, run.pending) == ("completed", 14, None, [])
    assert backend().get(run.id) == run


def test_parallel_arms_run_at_once_on_the_same_input(backend):
    barrier = asyncio.Barrier(2)

    async def meet(value):
        await barrier.wait()
        return value

    flow = Workflow("f").parallel([Step(name, meet, timeout=20) for name in "ab"]).commit()
    assert backend().run_sync(flow, 1).output == {"a": 1, "b": 1}


def test_foreach_keeps_item_order(backend):
    async def slower_first(number):
        await asyncio.sleep((3 - number) / 100)
        return number

    flow = Workflow("f").foreach(Step("s", slower_first), concurrency=3).commit()
    assert backend().run_sync(flow, [0, 1, 2]).output == [0, 1, 2]


@pytest.mark.parametrize(
    ("items", "output"), [([1, 2], [2, 4]), (lambda ctx: range(ctx.input), [0, 2, 4]), ([], [])]
)
def test_foreach_takes_items(backend, items, output):
    flow = Workflow("f").foreach(double, items=items, concurrency=2).commit()
    assert backend().run_sync(flow, 3).output == output


@pytest.mark.parametrize("input", ["text", {"a": 1}, None, 3])
def test_foreach_needs_a_list(backend, input):
    error = backend().run_sync(Workflow("f").foreach(where).commit(), input).error
    assert (error.code, error.path) == ("callback.failed", "foreach-1")
    assert "needs a list" in error.message


@pytest.mark.parametrize(
    ("input", "output"),
    [(2, {"double": 4, "next": 4}), (1, {"double": 2}), (0, {"where": "branch-1/where"})],
)
def test_branch_runs_each_arm_that_holds(backend, input, output):
    after = Step("next", lambda ctx: ctx.result(double))
    arms = [(lambda ctx: ctx.input > 0, double), (lambda ctx: ctx.input > 1, after)]
    flow = Workflow("f").branch(arms, otherwise=where).commit()
    assert backend().run_sync(flow, input).output == output


def test_loops_run_the_body_before_the_condition(backend):
    until = Workflow("f").do_until(double, lambda ctx: ctx.input > 10, max_iterations=4).commit()
    once = Workflow("f").do_while(double, lambda ctx: False).commit()
    assert [backend().run_sync(flow, 1).output for flow in (until, once)] == [16, 2]


def test_a_loop_crashes_past_its_limit(backend):
    flow = Workflow("f").do_while(double, lambda ctx: True, max_iterations=3).commit()
    error = backend().run_sync(flow, 1).error
    assert (error.code, error.path) == ("loop.limit", "loop-1")


def test_context_says_where_a_step_is(backend):
    def look(ctx):
        around = [ctx.input_of(name) for name in ("f", "rows", "inner")]
        place = [ctx.path, ctx.item, ctx.index, ctx.iteration, ctx.attempt]
        return [place, around, ctx.input, ctx.run_input, ctx.run_id, ctx.deps]

    inner = Workflow("inner").do_while(Step("look", look), lambda ctx: False).commit()
    flow = Workflow("f").then(double).foreach(inner, items=["x"], name="rows").commit()
    run = backend(deps="db").run_sync(flow, 4)
    place = ["rows@0/inner/loop-1#1/look", "x", 0, 1, 1]
    assert run.output == [[place, [4, 8, "x"], "x", 4, run.id, "db"]]


def test_results_are_those_of_the_current_item(backend):
    def look(ctx):
        return [ctx.result(double), ctx.result("where"), ctx.result("late")]  # noqa: AWF408

    read = Step("read", look)
    flow = (
        Workflow("f")
        .then(where)
        .foreach(chain(double, read), items=[1, 2], concurrency=2)
        .map(lambda ctx: ctx.input, name="late")
    )
    assert backend().run_sync(flow.commit()).output == [[2, "where", None], [4, "where", None]]


def test_a_result_of_an_earlier_round_is_not_seen(backend):
    flow = Workflow("f").do_while(
        Step("own", lambda ctx: [ctx.result("own")]), lambda ctx: ctx.iteration < 2
    )
    assert backend().run_sync(flow.commit()).output == [None]


@pytest.mark.parametrize(
    ("member", "name"), [("result", "nobody"), ("result", "where"), ("input_of", "nobody")]
)
def test_an_unknown_name_or_a_running_sibling_raises(backend, member, name):
    read = Step("read", lambda ctx: getattr(ctx, member)(name))
    error = backend().run_sync(Workflow("f").parallel([where, read]).commit()).error
    assert "LookupError" in error.message
    assert name in error.message


def test_stubs_stand_in_for_every_kind_of_step(backend):

    stubs = {"fail": lambda ctx: 1, "agent": lambda ctx: "text", "ask": lambda ctx: YES}
    flow = Workflow("f").parallel([fail, agent(), ask]).commit()
    output = backend(stubs=stubs).run_sync(flow).output
    assert (output["fail"], output["agent"], output["ask"].ship) == (1, "text", True)


def test_on_event_sees_each_event(backend):
    events = []
    run = backend(on_event=events.append).run_sync(chain(double), 1)
    assert [(each.kind, each.path) for each in events] == [
        ("created", None),
        ("started", "double"),
        ("finished", "double"),
        ("completed", None),
    ]
    assert (events[2].run_id, events[2].data) == (run.id, {"output": 2})


def test_runs_are_listed_and_deleted(backend):
    first, second = (backend().run_sync(chain(double), number) for number in (1, 2))
    eventually(lambda: backend().runs() == [first, second])  # Temporal's index lags.
    backend().delete(first.id)
    eventually(lambda: backend().runs() == [second])


def test_common_slips_are_refused_with_the_cure(backend):
    async def from_async_code():
        backend().run_sync(chain(double), 1)

    with pytest.raises(Refused, match="await"):
        asyncio.run(from_async_code())
    with pytest.raises(Refused, match="commit"):
        backend().run_sync(Workflow("f").then(double), 1)
