"""An approved call runs at most once, and its result is never lost."""

import asyncio
import threading
import time

import pytest
from pydantic_ai import BinaryContent, ModelHTTPError, ModelRetry, ToolCallPart, ToolReturn

import wfengine
from tests.engine.agents.scripts import Script, alone, answer, call
from wfengine import Retry, requires_approval

OUTAGE = ModelHTTPError(500, "m")


@pytest.fixture(params=["sync", "async"])
def slow(request, paid):
    def slow(seconds: float) -> str:
        paid.append(seconds)
        time.sleep(seconds)
        return "Paid at last."

    async def slow_async(seconds: float) -> str:
        paid.append(seconds)
        await asyncio.sleep(seconds)
        return "Paid at last."

    slow_async.__name__ = "slow"
    return requires_approval(slow if request.param == "sync" else slow_async)


def to_the_end(runner, flow):
    run = answer(runner, flow, runner.run_sync(flow), approve=True)
    return runner.resume_sync(flow, run.id) if run.status == "crashed" else run


@pytest.mark.parametrize("attempts", [1, 2])
def test_a_failing_call_loses_no_other_result(runner, pay, slow, paid, attempts):
    batch = [ToolCallPart("slow", {"seconds": 0.1}), ToolCallPart("pay", {"amount": -1})]
    model = Script(batch, "Done.")
    flow = alone(model, tools=[pay, slow], approval="durable", retry=Retry(attempts))
    assert (to_the_end(runner, flow).output, sorted(paid)) == ("Done.", [-1, 0.1])
    assert model.heard[1][-2] == "Paid at last." and "not run again" in model.heard[1][-1]


@pytest.mark.parametrize("attempts", [1, 2])
def test_a_call_that_outlasts_the_timeout_keeps_its_result(runner, slow, paid, attempts):
    model = Script(call("slow", seconds=0.7), "Done.")
    run = runner.run_sync(alone(model, tools=[slow], approval="durable"))
    flow = alone(model, tools=[slow], approval="durable", timeout=0.5, retry=Retry(attempts))
    run = answer(runner, flow, run, approve=True)
    if attempts == 1:
        assert run.error.code == "step.timeout"
        run = runner.resume_sync(alone(model, tools=[slow], approval="durable"), run.id)
    assert (run.output, paid, model.heard[1][-1]) == ("Done.", [0.7], "Paid at last.")


def test_a_call_that_hangs_does_not_hold_up_the_timeout(runner, slow, monkeypatch):
    monkeypatch.setattr("wfengine.agents.approved_calls.GRACE_SECONDS", 0.01)
    model = Script(call("slow", seconds=3600))
    run = runner.run_sync(alone(model, tools=[slow], approval="durable"))
    flow = alone(model, tools=[slow], approval="durable", timeout=0.3)
    assert answer(runner, flow, run, approve=True).error.code == "step.timeout"


def test_a_call_that_ends_after_a_cancel_keeps_its_result(runner):
    may_end = threading.Event()

    @requires_approval
    def pay() -> str:
        runner.cancel(run.id)
        may_end.wait(10)
        return "Paid at last."

    model = Script(call("pay"), "Done.")
    flow = alone(model, tools=[pay], approval="durable")
    run = runner.run_sync(flow)
    assert answer(runner, flow, run, approve=True).status == "cancelled"
    may_end.set()
    runner.resume_sync(flow, run.id)
    assert model.heard[1][-1] == "Paid at last."


@pytest.mark.parametrize("ids", [[""], ["", ""], ["same", "same"], ["a", "a", "a_2"]])
def test_calls_with_empty_or_repeated_ids_run_once_each(runner, pay, paid, ids):
    batch = [ToolCallPart("pay", {"amount": n}, tool_call_id=id) for n, id in enumerate(ids)]
    model = Script(batch, OUTAGE, "Done.")
    flow = alone(model, tools=[pay], approval="durable", retry=Retry(2))
    assert (to_the_end(runner, flow).output, sorted(paid)) == ("Done.", list(range(len(ids))))
    assert model.heard[2][1:] == [f"Paid {n}." for n in range(len(ids))]


def test_a_result_outlives_its_tool(runner, pay, paid):
    model = Script(call("pay", amount=5), OUTAGE, "Done.")
    flow = alone(model, tools=[pay], approval="durable")
    run = answer(runner, flow, runner.run_sync(flow), approve=True)
    assert runner.resume_sync(alone(model, approval="durable"), run.id).output == "Done."
    assert (paid, model.heard[2][1]) == ([5], "Paid 5.")


RECEIPT = BinaryContent(b"\x89\xff", media_type="image/png")


@pytest.mark.parametrize(
    ("result", "told"),
    [
        (None, "None"),
        ({"kind": "tool-failed", "message": "data"}, "{'kind': 'tool-failed', 'message': 'data'}"),
        (ToolReturn("Paid.", content="See the receipt."), "See the receipt."),
        (RECEIPT, "data=b'\\x89\\xff'"),
        (ModelRetry("No such account."), "No such account."),
    ],
)
def test_a_retry_is_told_what_the_first_attempt_was(runner, result, told):
    @requires_approval
    async def pay():
        if isinstance(result, Exception):
            raise result
        return result

    model = Script(call("pay"), OUTAGE, "Done.")
    to_the_end(runner, alone(model, tools=[pay], approval="durable"))
    assert told in model.heard[1][-1] and told in model.heard[2][-1]


def test_a_tools_idempotency_key_is_the_same_on_a_retry(runner):
    keys = []

    def send(to: str) -> None:
        keys.append(wfengine.idempotency_key())

    def sends(to):
        return ToolCallPart("send", {"to": to})

    model = Script(*map(sends, "aab"), OUTAGE, *map(sends, "baa"), "Done.", sends("a"), "Done.")
    flow = alone(model, tools=[send], retry=Retry(2))
    assert runner.run_sync(flow).output == runner.run_sync(flow).output == "Done."
    assert keys[3:6] == [keys[2], keys[0], keys[1]] and len(set(keys)) == 4
    with pytest.raises(RuntimeError, match="only in a tool"):
        wfengine.idempotency_key()
