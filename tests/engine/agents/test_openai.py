"""The real OpenAI client, against a loopback server."""

import pytest
from openai import AsyncOpenAI
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.engine.agents.provider import API_KEY, calls, fails, runs_out, says
from tests.engine.agents.scripts import alone, events, files
from wfengine import Retry, requires_approval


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
