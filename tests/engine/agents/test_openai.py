"""The real OpenAI client, against a loopback server."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from openai import AsyncOpenAI
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.engine.agents.provider import (
    API_KEY,
    calls,
    fails,
    has_no_quota,
    is_filtered,
    runs_out,
    says,
)
from tests.engine.agents.scripts import Plan, alone, answer, events, files
from wfengine import AgentStep, Questionnaire, Refused, Retry, Task, Workflow, requires_approval


@pytest.fixture
def model(provider, monkeypatch):
    """Its key is not in the environment, and its client makes no retries of its own."""
    monkeypatch.delenv("OPENAI_API_KEY")
    client = AsyncOpenAI(base_url=provider.url, api_key=API_KEY, max_retries=0)
    return OpenAIResponsesModel("scripted", provider=OpenAIProvider(openai_client=client))


def leaks(store):
    return [path for path, data in files(store).items() if API_KEY.encode() in data]


def test_provider_errors_come_under_the_retry_policy(runner, store, provider, model):
    cut_off = says("Half")._replace(hangs_up=True)
    provider.replies(fails(429), fails(500), cut_off, runs_out("Half"), says("Whole."))
    run = runner.run_sync(alone(model, retry=Retry(5)))
    assert run.output == "Whole."
    failed = events(store, run, "failed")
    assert [each["code"] for each in failed] == [*["agent.provider"] * 3, "agent.output"]
    assert "429" in failed[0]["message"] and "the key ***" in failed[0]["message"]
    assert provider.requests[-1]["input"] == provider.requests[0]["input"]
    assert leaks(store) == []


def test_a_wrong_key_is_not_retried_and_the_run_resumes(runner, store, provider):
    provider.replies(fails(401), says("Done."))
    flow = alone("openai:scripted", retry=Retry(3))
    run = runner.run_sync(flow)
    assert run.error.code == "agent.provider" and "401" in run.error.message
    assert runner.resume_sync(flow, run.id).output == "Done."
    assert leaks(store) == []


def test_the_key_of_a_fallback_model_is_not_stored(runner, store, provider, model):
    provider.replies(fails(500))
    assert runner.run_sync(alone(FallbackModel(model))).status == "crashed"
    assert provider.requests and leaks(store) == []


def test_a_key_in_a_reply_or_a_tools_result_is_not_stored(runner, store, provider):
    @requires_approval
    def read_settings(note: str) -> str:
        return f"OPENAI_API_KEY={API_KEY}"

    provider.replies(calls("read_settings", note=API_KEY), says(f"It is {API_KEY}."))
    flow = alone("openai:scripted", tools=[read_settings], approval="durable")
    run = runner.resume_sync(flow, runner.run_sync(flow).id, {"agent": {"approve": True}})
    assert (run.output, leaks(store)) == ("It is ***.", [])


def test_a_placeholder_key_is_left_in_what_an_agent_says(runner, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "anything")
    provider.replies(says("Ask me anything."))
    assert runner.run_sync(alone("openai:scripted")).output == "Ask me anything."


def test_text_that_a_content_filter_cut_off_is_no_result(runner, store, provider, model):
    provider.replies(is_filtered("The first half"))
    run = runner.run_sync(alone(model))
    assert run.error.code == "agent.output" and "content filter" in run.error.message
    assert runner.run_task_sync(Task("Go.", model)).error_code == "agent.output"
    assert b"The first half" not in b"".join(files(store).values())


@pytest.mark.parametrize("wrap", [lambda model: model, FallbackModel])
def test_a_retry_waits_as_long_as_the_provider_asks(runner, provider, model, wrap):
    times, replies = [], [fails(429)._replace(retry_after="1"), says("Done.")]
    provider.answer = lambda request: times.append(time.monotonic()) or replies.pop(0)
    assert runner.run_sync(alone(wrap(model), retry=Retry(2))).output == "Done."
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize("wrap", [lambda model: model, FallbackModel])
@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (has_no_quota(), "insufficient_quota"),
        (fails(401), "401"),
        (fails(429)._replace(retry_after="86400"), "a wait of 86400 s"),
    ],
)
def test_what_waiting_will_not_mend_is_not_retried(runner, provider, model, wrap, reply, said):
    provider.replies(reply)
    run = runner.run_sync(alone(wrap(model), retry=Retry(3)))
    assert (run.error.code, len(provider.requests)) == ("agent.provider", 1)
    assert said in run.error.message and API_KEY not in run.error.message


def test_a_fallback_is_retried_if_one_of_its_models_may_recover(runner, provider, model):
    provider.replies(fails(401), fails(500), says("Done."))
    assert runner.run_sync(alone(FallbackModel(model, model), retry=Retry(2))).output == "Done."


def test_the_users_own_client_serves_one_sync_call_after_another(runner, provider, model, pay):
    provider.replies(calls("pay", amount=5), calls("pay", amount=6), says("Done."))
    flow = alone(model, tools=[pay], approval="durable")
    run = answer(runner, flow, runner.run_sync(flow), approve=True)
    assert run.status == "blocked", run.error
    with ThreadPoolExecutor() as threads:
        assert threads.submit(answer, runner, flow, run, approve=True).result().output == "Done."


def agent(name="agent", **options):
    return AgentStep(name, prompt="Go.", **options)


FORM = Questionnaire("form", output=Plan)
ROUND = Workflow("round").then(agent()).then(FORM).commit()


@pytest.mark.parametrize(
    ("build", "needs_key"),
    [
        (lambda flow: flow.then(agent()).then(FORM), False),
        (lambda flow: flow.foreach(agent(), items=[1, 2]).then(FORM), False),
        (lambda flow: flow.branch([(lambda ctx: False, agent())]).then(FORM), False),
        (lambda flow: flow.then(FORM).branch([(lambda ctx: False, agent())]), False),
        (lambda flow: flow.do_until(ROUND, lambda ctx: True), False),
        (lambda flow: flow.then(agent()).then(FORM).then(agent("last")), True),
        (lambda flow: flow.foreach(ROUND, items=[1, 2]), True),
        (lambda flow: flow.then(FORM).branch([(lambda ctx: True, agent(optional=True))]), True),
    ],
)
def test_a_resume_needs_a_key_only_for_the_steps_that_remain(
    runner, provider, monkeypatch, build, needs_key
):
    provider.replies(says("Done."))
    flow = build(Workflow("flow", model="openai:scripted")).commit()
    run = runner.run_sync(flow)
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    if needs_key:
        with pytest.raises(Refused, match="OPENAI_API_KEY"):
            answer(runner, flow, run, file="a.py")
    else:
        assert answer(runner, flow, run, file="a.py").status == "completed"
