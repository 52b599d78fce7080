import runpy
import shutil
from pathlib import Path

import pytest
from pydantic_ai import ModelHTTPError, Tool

from tests.engine.agents.scripts import Plan, Script, alone, ask, call, plan
from wfengine import Refused, Retry, Runner

YES = {"agent": {"approve": True}}
STORED_RUN = Path(__file__).parents[3] / "fixtures" / "stored-runs" / "format-1-agent"


def test_an_agent_asks_as_often_as_it_likes(runner):
    model = Script(ask("Which?", "Why?"), ask("Sure?"), plan("a.py"))
    flow = alone(model, output=Plan, asks=True)
    run = runner.run_sync(flow)
    [question] = run.pending
    assert (run.status, question.kind, question.text) == ("blocked", "questions", "Which?\nWhy?")
    assert runner.resume_sync(flow, run.id).pending == [question]
    run = runner.resume_sync(flow, run.id, {"agent": {"q1": "This."}})
    assert "q2" in run.pending[0].violation and len(model.heard) == 1

    run = runner.resume_sync(flow, run.id, {"agent": {"q1": "This.", "q2": "Because."}})
    assert [(each.text, each.violation) for each in run.pending] == [("Sure?", None)]
    assert runner.resume_sync(flow, run.id, {"agent": {"q1": "Yes."}}).output == Plan(file="a.py")
    heard = "\n".join(model.heard[-1])
    assert heard.count("Go.") == heard.count("Q: Why?\nA: Because.") == heard.count("A: Yes.") == 1


@pytest.mark.parametrize(
    ("approval", "told", "payments"), [("deny", "not approved", []), ("allow", "Paid 5.", [5])]
)
def test_policies_that_never_pause(runner, pay, paid, approval, told, payments):
    model = Script(call("pay", amount=5), "Done.")
    run = runner.run_sync(alone(model, tools=[pay], approval=approval))
    assert (run.output, paid) == ("Done.", payments) and told in model.heard[1][-1]


def test_each_call_is_shown_and_approved_by_itself(runner, pay, paid):
    model = Script(call("pay", amount=5), call("pay", amount=6), "Done.")
    flow = alone(model, tools=[pay], approval="durable")
    run = runner.run_sync(flow)
    assert run.pending[0].kind == "approval" and 'pay({"amount": 5})' in run.pending[0].text
    assert runner.resume_sync(flow, run.id, {"agent": {}}).pending[0].violation and paid == []
    run = runner.resume_sync(flow, run.id, YES)
    assert 'pay({"amount": 6})' in run.pending[0].text and paid == [5]
    assert runner.resume_sync(flow, run.id, YES).output == "Done."
    with pytest.raises(Refused):
        runner.resume_sync(flow, run.id, YES)
    assert paid == [5, 6]


def test_a_refusal_reaches_the_model_with_its_reason(runner, paid):
    model = Script(call("pay", amount=5), "Done.")
    tool = Tool(lambda amount: paid.append(amount), name="pay", requires_approval=True)
    flow = alone(model, tools=[tool], approval="durable")
    run = runner.run_sync(flow)
    run = runner.resume_sync(flow, run.id, {"agent": {"approve": False, "reason": "Too dear."}})
    assert (run.output, paid) == ("Done.", []) and "Too dear." in model.heard[1][-1]


def test_a_retry_and_a_resume_reuse_the_approved_tools_result(runner, pay, paid):
    outage = ModelHTTPError(500, "m")
    model = Script(call("pay", amount=5), outage, outage, "Done.")
    flow = alone(model, tools=[pay], approval="durable", retry=Retry(2))
    run = runner.resume_sync(flow, runner.run_sync(flow).id, YES)
    assert run.error.code == "agent.provider"
    assert runner.resume_sync(flow, run.id).output == "Done."
    assert paid == [5] and model.heard[1:] == [["Go.", "Paid 5."]] * 3


def test_an_approved_tool_that_raised_is_not_run_again(runner, pay, paid):
    model = Script(call("pay", amount=-1), "Done.")
    flow = alone(model, tools=[pay], approval="durable", retry=Retry(2))
    run = runner.resume_sync(flow, runner.run_sync(flow).id, YES)
    assert (run.output, paid) == ("Done.", [-1]) and "not run again" in model.heard[1][-1]


def test_the_stored_run_with_a_paused_agent_resumes(store):
    shutil.copytree(STORED_RUN, store)
    flow = runpy.run_path(str(store / "flow.py"))["flow"]
    model = Script(call("final_result_Order", tea="green"))
    runner = Runner(store, model=model)
    [run] = runner.runs()
    assert runner.resume_sync(flow, run.id, {"order": {"approve": True}}).output.tea == "green"
    [heard] = model.heard
    assert heard[0] == "Order tea." and "A: Green." in heard[-2] and heard[-1] == "Bought green."
