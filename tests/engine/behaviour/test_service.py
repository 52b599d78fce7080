"""What a web service asks of a runner: to start, answer, list and follow runs that it serves."""

import asyncio
import threading
import time
import uuid

import pytest

from tests.engine.steps import NO, YES, Verdict, ask, chain, double, fail
from tests.engine.support import in_loop, until
from wfengine import NotFound, Questionnaire, Refused, Retry, StaleAnswer, Step, Workflow

PATIENCE = 30


@pytest.fixture
def unique():
    """On Temporal, the tests share one namespace and so its ids."""
    return uuid.uuid4().hex


def held(name="held"):
    """A step that goes on until its event is set, and one that is set once it has begun."""
    begun, released = threading.Event(), threading.Event()

    async def hold():
        begun.set()
        await until(released.is_set)

    return Step(name, hold), begun, released


async def all_events(runner, run_id, after=0):
    return [event async for event in runner.events(run_id, after)]


@in_loop
async def test_a_run_is_started_answered_and_followed(backend):
    flow = chain(double, ask, Step("sign", lambda ctx: ctx.deps), input=int, version="2")
    before, client = time.time(), backend()
    run = await client.start(flow, 21)
    assert (run.status, run.input, run.version) == ("in_progress", 21, "2")
    async with backend(deps="signed").serving(flow):
        following = asyncio.ensure_future(all_events(client, run.id))
        blocked = await client.wait(run.id, PATIENCE)
        assert blocked.status == "blocked" and not blocked.is_live
        [question] = client.questions()
        assert [question] == blocked.pending and not following.done()
        await client.answer(flow, question.run_id, {question.id: YES}, by="ana@example.com")
        done = await client.wait(run.id, PATIENCE)
        events = await following
    assert (done.status, done.output) == ("completed", "signed") and client.questions() == []
    assert before - 1 < done.created_at <= done.updated_at < time.time() + 1
    assert [event.n for event in events] == list(range(1, len(events) + 1))
    assert (events[0].kind, events[-1].kind) == ("created", "completed")
    [answered] = [event for event in events if event.kind == "answered"]
    assert (answered.data["by"], answered.data["id"]) == ("ana@example.com", question.id)
    assert answered.at >= done.created_at
    assert await all_events(client, run.id, answered.n) == events[answered.n :]
    assert await all_events(client, run.id, len(events) + 5) == []


@pytest.mark.parametrize("text", ["order 10/42", "../..", "", "Ünï\ud800\0", "x" * 5000], ids=len)
@in_loop
async def test_any_text_is_an_id_and_starts_one_run(backend, unique, text):
    calls = []
    flow, runner, id = chain(Step("note", lambda n: calls.append(n))), backend(), text + unique
    async with runner.serving(flow):
        runs = await asyncio.gather(*(backend().start(flow, 1, id=id) for _ in range(3)))
        assert {run.id for run in runs} == {id}
        await runner.wait(id, PATIENCE)
        assert (await runner.start(flow, 1, id=id)).status == "completed"
    assert calls == [1] and [run.id for run in runner.runs()] == [id]


@in_loop
async def test_an_id_is_refused_for_another_input_or_workflow(backend, unique):
    flow, runner = chain(ask), backend()
    await runner.start(flow, {"a": 1, "b": 2}, id=unique)
    await runner.start(flow, {"b": 2, "a": 1}, id=unique)
    for other in ({"a": 2, "b": 2}, {"a": True, "b": 2}):
        with pytest.raises(Refused, match="another input"):
            await runner.start(flow, other, id=unique)
    with pytest.raises(Refused, match='a run of "flow"'):
        await runner.start(chain(ask, name="other"), {"a": 1, "b": 2}, id=unique)
    with pytest.raises(Refused, match="id must be text"):
        await runner.start(flow, id=1042)


@in_loop
async def test_a_chosen_id_is_matched_only_whole(backend, unique):
    runner, id = backend(), unique[:12]
    await runner.start(chain(ask), id=id)
    assert runner.get(id).id == id
    for other in (id[:8], id + "0", id.upper() + " "):
        with pytest.raises(NotFound):
            runner.get(other)


@in_loop
async def test_a_question_of_a_deleted_run_is_not_that_of_the_next_with_its_id(backend, unique):
    flow, runner = chain(ask), backend()
    async with runner.serving(flow):
        await runner.start(flow, id=unique)
        [old] = (await runner.wait(unique, PATIENCE)).pending
        runner.delete(unique)
        await runner.start(flow, id=unique)
        await runner.wait(unique, PATIENCE)
        with pytest.raises(NotFound):
            await runner.answer(flow, unique, {old.id: YES})


@in_loop
async def test_an_answer_sets_its_arm_going_while_another_is_running(backend):
    slow, begun, released = held()
    shipped = []
    arm = chain(ask, Step("ship", lambda ctx: shipped.append(ctx.index)), name="arm")
    items = Workflow("items").foreach(arm, items=[0, 1, 2], concurrency=2).commit()
    flow, client = Workflow("flow").parallel([slow, items]).commit(), backend()
    async with backend().serving(flow):
        run = await client.start(flow)
        await until(lambda: begun.is_set() and len(client.questions()) == 3)
        assert client.get(run.id).is_live
        questions = client.get(run.id).pending
        for count, index in enumerate((2, 0), 1):
            answered = await client.answer(flow, run.id, {questions[index].id: YES})
            assert answered.status == "in_progress" and len(answered.pending) == 3 - count
            await until(lambda index=index: index in shipped)
        released.set()
        assert (await client.wait(run.id, PATIENCE)).pending == [questions[1]]
        await client.answer(flow, run.id, {questions[1].id: YES})
        assert (await client.wait(run.id, PATIENCE)).status == "completed"
    assert shipped == [2, 0, 1]


@in_loop
async def test_answers_that_come_all_at_once_are_each_applied_once(backend):
    shipped = []
    arm = chain(ask, Step("ship", lambda ctx: shipped.append(ctx.index)), name="arm")
    flow, client = Workflow("flow").foreach(arm, concurrency=3).commit(), backend()
    async with backend().serving(flow):
        run = await client.wait((await client.start(flow, list(range(6)))).id, PATIENCE)
        clicks = [client.answer(flow, run.id, {each.id: YES}) for each in run.pending * 2]
        outcomes = await asyncio.gather(*clicks, return_exceptions=True)
        assert (await client.wait(run.id, PATIENCE)).status == "completed"
    assert [type(each) for each in outcomes if isinstance(each, Exception)] == [StaleAnswer] * 6
    assert sorted(shipped) == list(range(6))


@in_loop
async def test_an_answer_waits_for_a_server_and_an_invalid_one_keeps_its_id(backend):
    flow, runner = chain(ask), backend()
    async with runner.serving(flow):
        run = await runner.wait((await runner.start(flow)).id, PATIENCE)
    [question] = run.pending
    rejected = await runner.answer(flow, run.id, {question.id: {"ship": "perhaps"}})
    assert rejected.status == "blocked" and "ship" in rejected.pending[0].violation
    assert [each.id for each in runner.questions()] == [question.id]
    assert (await runner.answer(flow, run.id, {question.id: NO})).pending == []
    with pytest.raises(StaleAnswer):
        await runner.answer(flow, run.id, {question.id: YES})
    with pytest.raises(TimeoutError):
        await runner.wait(run.id, 0.05)
    async with runner.serving(flow):
        assert (await runner.wait(run.id, PATIENCE)).output["ship"] is False


@in_loop
async def test_an_answer_to_a_changed_question_has_it_asked_again(backend):
    old, new = (chain(Questionnaire("ask", output=Verdict, show=f"Pay {n}?")) for n in (5, 500))
    runner = backend()
    async with runner.serving(old):
        run = await runner.wait((await runner.start(old)).id, PATIENCE)
    [again] = (await runner.answer(new, run.id, {run.pending[0].id: YES})).pending
    assert again.text == "Pay 500?" and again.id != run.pending[0].id
    assert runner.questions() == [again]


@in_loop
async def test_the_inbox_and_the_list_are_filtered_and_oldest_first(backend):
    refund, other, broken = chain(ask, name="refund"), chain(ask, name="other"), chain(fail)
    runner, ids = backend(), []
    async with runner.serving(refund, other, broken):
        for flow in (refund, other, refund, broken, refund):
            ids.append((await runner.wait((await runner.start(flow)).id, PATIENCE)).id)
        runner.cancel(ids[2])
        with pytest.raises(StaleAnswer):
            await runner.answer(refund, ids[2], {"ask": YES})
        assert (await all_events(runner, ids[2]))[-1].kind == "cancelled"
        assert (await all_events(runner, ids[3]))[-1].kind == "crashed"

        def listed(**filters):
            return [ids.index(run.id) for run in runner.runs(**filters)]

        assert [ids.index(each.run_id) for each in runner.questions()] == [0, 1, 4]
        assert [ids.index(each.run_id) for each in runner.questions(workflow="refund")] == [0, 4]
        assert listed() == [0, 1, 2, 3, 4] and listed(limit=2) == [3, 4] and listed(limit=0) == []
        assert listed(status="blocked") == [0, 1, 4] and listed(status="cancelled") == [2]
        assert listed(workflow="refund", limit=2) == [2, 4]
        assert listed(status="blocked", workflow="other", limit=9) == [1]
    for filters in ({"status": "waiting"}, {"limit": -1}, {"workflow": refund}):
        with pytest.raises(Refused, match="must be"):
            runner.runs(**filters)


@in_loop
async def test_an_expired_question_takes_its_answer_or_fails_its_step(backend):
    lenient = chain(Questionnaire("ask", output=Verdict, expires_after=0.3, on_expiry=NO))
    strict = chain(Questionnaire("ask", output=Verdict, expires_after=0.3), name="strict")
    runner = backend()
    async with runner.serving(lenient, strict):
        ids = [(await runner.start(flow)).id for flow in (lenient, strict)]
        events = await all_events(runner, ids[0])
        await all_events(runner, ids[1])
        [expired] = [event for event in events if event.kind == "expired"]
        with pytest.raises(StaleAnswer, match="expired"):
            await runner.answer(lenient, ids[0], {expired.data["id"]: YES})
        assert runner.get(ids[0]).output == {"ship": False, "note": ""}
        error = runner.get(ids[1]).error
        assert (error.code, error.path) == ("question.expired", "ask")


@in_loop
async def test_a_question_expires_while_another_step_is_running(backend):
    slow, _, released = held()
    soon = Questionnaire("ask", output=Verdict, expires_after=0.1, on_expiry=NO)
    arm = chain(soon, Step("release", lambda: released.set()), name="arm")
    flow, runner = Workflow("flow").parallel([slow, arm]).commit(), backend()
    async with runner.serving(flow):
        assert (await runner.wait((await runner.start(flow)).id, PATIENCE)).status == "completed"


def test_a_late_answer_is_stale_and_a_resume_asks_again_what_expired(backend):
    flow = chain(Questionnaire("ask", output=Verdict, expires_after=1))
    [question] = (run := backend().run_sync(flow)).pending
    assert question.expires_at == pytest.approx(question.asked_at + 1, abs=0.01)
    time.sleep(max(0, question.expires_at - time.time()) + 0.01)
    assert backend().questions() == []
    with pytest.raises(StaleAnswer, match="expired"):
        backend().resume_sync(flow, run.id, {question.id: YES})

    async def serve():
        async with (runner := backend()).serving(flow):
            return await runner.wait(run.id, PATIENCE)

    assert asyncio.run(serve()).error.code == "question.expired"
    assert backend().resume_sync(flow, run.id).pending[0].id != question.id


def test_an_on_expiry_that_is_no_answer_fails_before_anyone_is_asked(backend):
    flow = chain(Questionnaire("ask", output=Verdict, expires_after=9, on_expiry={"shpi": True}))
    run = backend().run_sync(flow)
    assert run.pending == [] and "on_expiry" in run.error.message


@in_loop
async def test_a_run_stays_with_its_version(backend):
    one, two = (chain(ask, Step("say", lambda *, v=v: v), version=v) for v in "12")
    runner = backend()
    async with runner.serving(two):
        old = await runner.start(one)
        new = await runner.wait((await runner.start(two)).id, PATIENCE)
        assert runner.get(old.id).status == "in_progress"
        with pytest.raises(Refused, match='version "2"'):
            await backend().answer(one, new.id, {new.pending[0].id: YES})
    async with runner.serving(one, two):
        for run in (await runner.wait(old.id, PATIENCE), new):
            await runner.answer(two, run.id, {run.pending[0].id: YES})
        assert [(await runner.wait(run.id, PATIENCE)).output for run in (old, new)] == ["1", "2"]
    with pytest.raises(Refused, match="two workflows"):
        async with runner.serving(one, chain(ask, version="1")):
            pass


@in_loop
async def test_a_step_emits_events_while_it_runs(backend):
    seen = threading.Event()

    def work(ctx):
        ctx.emit("progress", {"done": 1})
        assert seen.wait(PATIENCE)
        ctx.emit("last")

    flow, runner, told = chain(Step("work", work)), backend(), []
    async with runner.serving(flow):
        async for event in runner.events((await runner.start(flow)).id):
            told.append((event.kind, event.path, event.data))
            if event.kind == "emitted":
                seen.set()
    assert told[-4:-1] == [
        ("emitted", "work", {"name": "progress", "data": {"done": 1}}),
        ("emitted", "work", {"name": "last", "data": None}),
        ("finished", "work", {"output": None}),
    ]


def test_a_callback_cannot_emit(backend):
    run = backend().run_sync(Workflow("flow").map(lambda ctx: ctx.emit("no")).commit())
    assert "only in a step" in run.error.message


def test_the_idempotency_key_names_one_step_of_one_run(backend):
    keys = []

    def pay(ctx):
        keys.append(ctx.idempotency_key)
        if len(keys) < 3:
            raise OSError("the bank is down")

    flow = Workflow("flow").foreach(Step("pay", pay, retry=Retry(2)), items=[1, 1]).commit()
    backend().resume_sync(flow, backend().run_sync(flow).id)
    backend().run_sync(flow)
    assert len(keys) == 6 and len(set(keys[:3])) == 1 and len(set(keys)) == 4


@in_loop
async def test_shutdown_lets_a_running_step_finish_and_starts_no_other(backend):
    calls, begun = [], threading.Event()

    async def slow():
        begun.set()
        await asyncio.sleep(0.3)
        calls.append("slow")

    flow, runner = chain(Step("slow", slow), Step("next", lambda: calls.append("next"))), backend()
    async with runner.serving(flow):
        run = await runner.start(flow)
        await until(begun.is_set)
    assert calls == ["slow"] and runner.get(run.id).status == "in_progress"
    async with runner.serving(flow):
        assert (await runner.wait(run.id, PATIENCE)).status == "completed"
    assert calls == ["slow", "next"]


@in_loop
async def test_a_step_that_outlasts_the_grace_goes_to_the_next_server(backend):
    slow, begun, released = held()
    flow, runner = chain(slow), backend()
    async with runner.serving(flow, grace=0.05):
        run = await runner.start(flow)
        await until(begun.is_set)
    released.set()
    async with runner.serving(flow):
        assert (await runner.wait(run.id, PATIENCE)).status == "completed"
