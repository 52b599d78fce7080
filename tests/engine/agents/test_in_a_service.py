"""Agents' tool calls as events, and their questions' deadlines."""

import time

from tests.engine.agents.scripts import Plan, Script, alone, answer, ask, call, events, plan
from tests.engine.support import in_loop


@in_loop
async def test_an_approved_call_is_in_the_record(runner, pay, paid):
    flow = alone(Script(call("pay", amount=5), "Done."), tools=[pay], approval="durable")
    async with runner.serving(flow):
        [question] = (await runner.wait((await runner.start(flow)).id)).pending
        await runner.answer(flow, question.run_id, {question.id: {"approve": True}}, by="ana")
        told = {each.kind: each async for each in runner.events(question.run_id)}
    answered, called, returned = (told[k] for k in ("answered", "tool_called", "tool_returned"))
    assert paid == [5] and answered.n < called.n < returned.n < told["finished"].n
    assert answered.data["shown"] == question.text
    assert called.data == {"id": question.calls[0].id, "name": "pay", "arguments": {"amount": 5}}


@in_loop
async def test_an_expired_approval_is_denied(runner, pay, paid):
    model = Script(call("pay", amount=5), "Not paid.")
    flow = alone(model, tools=[pay], approval="durable", expires_after=0.05)
    async with runner.serving(flow):
        kinds = [each.kind async for each in runner.events((await runner.start(flow)).id)]
    assert paid == [] and "expired" in kinds and kinds[-1] == "completed"
    assert "in time" in model.heard[-1][-1]


def test_expired_questions_fail_their_step_and_a_resume_asks_them_again(runner, store):
    model = Script(ask("Which file?"), plan("a.py"))
    flow = alone(model, asks=True, output=Plan, expires_after=0.5)
    run = runner.run_sync(flow)
    time.sleep(0.5)
    assert runner.resume_sync(flow, run.id).error.code == "question.expired"
    again = runner.resume_sync(flow, run.id)
    assert again.pending[0].text == "Which file?" and again.pending[0].id != run.pending[0].id
    assert answer(runner, flow, again, q1="a.py").output == Plan(file="a.py")
    assert ["usage" in each for each in events(store, run, "asked")] == [True, False]
