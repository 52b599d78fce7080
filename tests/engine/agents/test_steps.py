import asyncio
import subprocess
import sys
import threading

import pytest
from pydantic_ai import ModelHTTPError, NativeOutput, PromptedOutput, RunContext, ToolOutput

from tests.engine.agents.scripts import Plan, Script, alone, ask, call, events, files, plan
from wfengine import AgentStep, Refused, Retry, Runner, Workflow


def test_a_bad_output_is_repaired_in_the_conversation(runner, store):
    model = Script(call("final_result"), call("final_result", file="a.py"))
    run = runner.run_sync(alone(model, output=Plan))
    assert run.output == Plan(file="a.py")
    assert "Field required" in model.heard[1][-1]
    [finished] = events(store, run, "finished")
    assert finished["usage"] == {"requests": 2, "input_tokens": 180, "output_tokens": 20}


@pytest.mark.parametrize("repairs", [0, 2])
def test_repairs_run_out(runner, repairs):
    model = Script(*[call("final_result")] * 5)
    run = runner.run_sync(alone(model, output=Plan, max_output_repairs=repairs))
    assert (run.error.code, len(model.heard)) == ("agent.output", repairs + 1)


def test_a_tool_gets_the_runners_deps(store):
    def look_up(ctx: RunContext, name: str) -> str:
        return ctx.deps[name]

    model = Script(call("look_up", name="tea"), "Done.")
    Runner(store, deps={"tea": "green"}).run_sync(alone(model, tools=[look_up]))
    assert model.heard[1] == ["Go.", "green"]


@pytest.mark.parametrize(
    ("marker", "mode", "reply"),
    [
        (ToolOutput, "tool", call("final_result", file="a.py")),
        (NativeOutput, "native", '{"file": "a.py"}'),
        (PromptedOutput, "prompted", '{"file": "a.py"}'),
    ],
)
def test_output_modes(runner, marker, mode, reply):
    model = Script(reply)
    assert runner.run_sync(alone(model, output=marker(Plan))).output == Plan(file="a.py")
    assert model.offers[0].model_request_parameters.output_mode == mode


AS_TEXT = (
    '{"result": {"kind": "Questions", "data": {"questions": ["Which?"]}}}',
    '{"result": {"kind": "Plan", "data": {"file": "a.py"}}}',
)


@pytest.mark.parametrize(
    ("marker", "replies"),
    [
        (ToolOutput, (ask("Which?"), plan("a.py"))),
        (NativeOutput, AS_TEXT),
        (PromptedOutput, AS_TEXT),
    ],
)
def test_an_agent_can_ask_in_every_mode(runner, marker, replies):
    flow = alone(Script(*replies), output=marker(Plan), asks=True)
    run = runner.run_sync(flow)
    assert runner.resume_sync(flow, run.id, {"agent": {"q1": "A."}}).output == Plan(file="a.py")


@pytest.mark.parametrize(("budget", "code"), [(299, "agent.budget"), (300, None)])
def test_the_token_budget_carries_across_pauses(runner, budget, code):
    model = Script(ask("One?"), ask("Two?"), plan("a.py"))
    flow = alone(model, output=Plan, asks=True, max_tokens=budget, retry=Retry(3))
    run = runner.run_sync(flow)
    for _ in range(2):
        run = runner.resume_sync(flow, run.id, {"agent": {"q1": "Yes."}})
    assert (run.error and run.error.code, len(model.heard)) == (code, 3)


def test_the_time_budget_carries_across_a_pause(runner, store):
    async def think() -> None:
        await asyncio.sleep(0.05)

    model = Script(call("think"), ask("Which?"), call("think"), plan("a.py"))
    options = {"output": Plan, "asks": True, "tools": [think]}
    run = runner.run_sync(alone(model, timeout=600, **options))
    spent = events(store, run, "asked")[0]["spent"]["seconds"]
    assert spent >= 0.05
    nearly_spent = alone(model, timeout=spent + 0.01, **options)
    run = runner.resume_sync(nearly_spent, run.id, {"agent": {"q1": "A."}})
    assert run.error.code == "step.timeout"
    assert runner.resume_sync(alone(Script(plan("a.py")), **options), run.id).output.file == "a.py"


def test_a_retry_waits_for_a_tool_that_outlived_its_attempt(store):
    order, retried = [], threading.Event()

    def slow() -> None:
        retried.wait(1)
        order.append("tool ended")

    def note(event):
        if event.kind == "started" and event.data["attempt"] == 2:
            order.append("retry")
            retried.set()

    Runner(store).run_sync(alone(Script("Loads what the first turn needs.")))
    flow = alone(Script(call("slow"), "Done."), tools=[slow], timeout=0.5, retry=Retry(2))
    Runner(store, on_event=note).run_sync(flow)
    assert order == ["tool ended", "retry"]


def test_a_retry_starts_from_the_conversation_as_it_was(runner, store):
    def look() -> str:
        return "Seen."

    model = Script(call("look"), ModelHTTPError(500, "m"), "Done.")
    run = runner.run_sync(alone(model, tools=[look], retry=Retry(2)))
    assert (run.output, model.heard[-1]) == ("Done.", ["Go."])
    assert events(store, run, "failed")[0]["usage"]["input_tokens"] == 90


def test_the_nearest_model_is_used(store):
    inner = Workflow("inner", model=Script("workflow")).then(AgentStep("b", prompt="Go."))
    own = AgentStep("a", prompt="Go.", model=Script("step"))
    flow = Workflow("flow").parallel([own, inner.commit(), AgentStep("c", prompt="Go.")]).commit()
    run = Runner(store, model=Script("runner")).run_sync(flow)
    assert run.output == {"a": "step", "inner": "workflow", "c": "runner"}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (None, "has no model"),
        ("nobody:nothing", "nobody:nothing"),
        # Not "openai:", which needs no key once it has a base URL.
        ("azure:gpt-5", "AZURE_OPENAI_API_KEY"),
    ],
)
def test_a_missing_model_or_key_changes_nothing(
    runner, store, provider, monkeypatch, model, message
):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", provider.url)
    monkeypatch.delenv("AZURE_OPENAI_API_KEY", raising=False)
    with pytest.raises(Refused, match=message):
        runner.run_sync(alone(model))
    assert not store.exists()

    run = runner.run_sync(alone(Script(ask("Which?")), output=Plan, asks=True))
    before = files(store)
    with pytest.raises(Refused, match=message):
        runner.resume_sync(alone(model, output=Plan, asks=True), run.id, {"agent": {"q1": "A."}})
    assert files(store) == before


def test_without_the_extra_one_line_says_what_to_install(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import sys; sys.modules['pydantic_ai'] = None\n"
        "from wfengine import AgentStep, Workflow\n"
        "flow = Workflow('w', model='test').then(AgentStep('a', prompt='Go.')).commit()\n"
    )
    command = [sys.executable, "-m", "wfengine", "run", "mine.py:flow"]
    refused = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    [line] = refused.stderr.splitlines()
    assert refused.returncode == 2 and "wflint[agents]" in line
    assert not (tmp_path / ".wfengine").exists()
