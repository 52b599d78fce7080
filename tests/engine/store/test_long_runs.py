"""A long run goes on from where it blocked, which must give what a replay of its log gives."""

import random

import pytest

from tests.engine.steps import NO, YES, Verdict, ask, chain, double, where
from tests.engine.support import in_loop
from wfengine import Questionnaire, Refused, Runner, StaleAnswer, Workflow


def counting(calls, size, shape):
    item = Workflow("item").map(lambda ctx: calls.append(1)).then(ask).commit()
    if shape == "loop":
        again = lambda ctx: ctx.iteration < size  # noqa: E731
        return Workflow("f").do_while(item, again, max_iterations=size).commit()
    return Workflow("f").foreach(item, items=[0] * size, concurrency=shape).commit()


@pytest.mark.parametrize("shape", [1, 8, "loop"])
def test_an_answer_does_not_compute_the_earlier_items_again(store, shape):
    def callbacks_for(size):
        flow = counting(calls := [], size, shape)
        run = Runner(store).run_sync(flow)
        while run.pending:
            run = Runner(store).resume_sync(flow, run.id, {run.pending[-1].id: YES})
        assert run.status == "completed"
        return len(calls)

    assert callbacks_for(120) - callbacks_for(60) <= 2 * 60


@in_loop
async def test_a_served_run_is_not_replayed_for_each_answer(runner):
    flow = counting(calls := [], 60, 8)
    async with runner.serving(flow):
        run = await runner.wait((await runner.start(flow)).id)
        for question in run.pending:
            await runner.answer(flow, run.id, {question.id: YES})
            with pytest.raises(StaleAnswer):
                await runner.answer(flow, run.id, {question.id: NO})
            run = await runner.wait(run.id)
    assert run.output == [{"ship": True, "note": ""}] * 60
    assert len(calls) <= 2 * 60


def nested():
    form = Questionnaire("form", output=Verdict, show=lambda ctx: f"{ctx.result('double')}")
    tries = Workflow("tries").do_until(form, lambda ctx: ctx.input.ship, name="try").commit()
    both = Workflow("both").parallel([tries, ask, where], name="arms").commit()
    rows = Workflow("rows").foreach(both, items=[1, 2]).commit()
    always = lambda ctx: True  # noqa: E731
    item = Workflow("item").then(double).branch([(always, rows), (always, ask)]).commit()
    return Workflow("f").foreach(item, items=list(range(5)), concurrency=3).then(ask).commit()


@pytest.mark.parametrize("seed", range(3))
def test_going_on_gives_the_same_events_as_replaying(store, seed):
    def history(get_flow):
        chance, events = random.Random(seed), []
        runner = Runner(store, on_event=lambda e: events.append((e.kind, e.path or "")))
        run, seen = runner.run_sync(get_flow()), []
        while run.pending:
            seen.append([(each.path, each.text, each.violation) for each in run.pending])
            chosen = chance.sample(run.pending, min(len(run.pending), chance.randint(0, 2)))
            answers = {each.id: chance.choice([YES, YES, YES, NO, {}]) for each in chosen}
            run = runner.resume_sync(get_flow(), run.id, answers)
        assert run.status == "completed"
        return run.output, seen, sorted(events)

    flow = nested()
    assert history(lambda: flow) == history(nested)


def test_a_long_run_notices_what_happened_to_its_log_meanwhile(runner, store):
    flow = counting([], 60, 8)
    run = runner.run_sync(flow)
    first, second, *_ = ({each.id: YES} for each in run.pending)
    runner.cancel(runner.resume_sync(flow, run.id, first).id)
    with pytest.raises(StaleAnswer):
        runner.resume_sync(flow, run.id, second)
    third = {runner.resume_sync(flow, run.id).pending[0].id: YES}
    log = store / run.id / "events.jsonl"
    log.write_bytes(log.read_bytes().replace(b'"ship":true', b'"ship":null'))
    with pytest.raises(Refused, match="checksum"):
        runner.resume_sync(flow, run.id, third)


def test_a_long_run_still_compares_the_text_of_what_is_answered(runner):
    prices = {"refund": 5}
    form = Questionnaire("ask", output=Verdict, show=lambda ctx: f"Refund {prices['refund']}?")
    flow = chain(Workflow("w").foreach(double, items=[0] * 60).commit(), form)
    run = runner.run_sync(flow)
    prices["refund"] = 500
    run = runner.resume_sync(flow, run.id, {run.pending[0].id: YES})
    assert run.pending[0].text == "Refund 500?"
    assert runner.resume_sync(flow, run.id, {run.pending[0].id: YES}).status == "completed"
