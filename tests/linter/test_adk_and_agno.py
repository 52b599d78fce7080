"""What holds for ADK and Agno besides their findings: ids, the summary, pictures and versions."""

import json
import random

import pytest

from tests.linter.cases import reported
from tests.linter.real_frameworks import needs_frameworks, run
from tests.linter.support import write

ADK = """\
import plugins
from google.adk.agents import LlmAgent, SequentialAgent
from google.adk.runners import InMemoryRunner
from google.adk.tools import FunctionTool, google_search
from google.genai import types

payer = LlmAgent(name="payer", tools=[FunctionTool(print, require_confirmation=True)])
clerk = LlmAgent(name="clerk", tools=[google_search])
runner = InMemoryRunner(SequentialAgent(name="all", sub_agents=[payer, clerk, plugins.agent]))
reply = types.Part(function_response=types.FunctionResponse(response={"confirmed": True}))
runner.run(user_id="u", session_id="s", new_message=types.Content(parts=[reply]))
"""
AGNO = """\
import plugins
from agno.agent import Agent
from agno.team import Team
from agno.tools.shell import ShellTools
from agno.tools.workspace import Workspace

payer = Agent(name="payer", tools=[Workspace("."), ShellTools()])
team = Team(name="all", members=[payer, plugins.agent])
team.continue_run(run_id="1", session_id="s")
"""
each_framework = pytest.mark.parametrize(
    ("source", "older"), [(ADK, "google-adk==1.15.0"), (AGNO, "agno<2")], ids=["adk", "agno"]
)

VERTEX = """\
from google.adk.sessions import VertexAiSessionService
sessions = VertexAiSessionService("project", "us-central1", "1")
"""
CALL = "sessions.create_session(app_name='app', user_id='u', session_id={!r})"
OFFLINE = """\
import asyncio, json, sys
from unittest import mock
sys.modules["agentplatform"] = mock.Mock()
"""
ASK_ADK = """
sessions._get_api_client = mock.Mock(side_effect=ConnectionError)
refused = []
for call in {calls!r}:
    try:
        asyncio.run(eval(call))
    except ValueError:
        refused.append(call)
    except ConnectionError:
        pass
print("REFUSED", json.dumps(refused))
"""


@each_framework
def test_the_summary_counts_what_is_understood_and_what_is_not(project, wflint, source, older):
    write(project, {"app.py": source})
    assert "Understood 1 workflow, 1 pause, 1 resume; 1 place not followed" in wflint("check").out
    assert "`plugins.agent` comes from outside" in wflint("check", "--select=AWF901").out


@each_framework
def test_the_picture_marks_the_agent_that_pauses(project, wflint, source, older):
    write(project, {"app.py": source})
    assert "agent payer  [pauses: " in wflint("graph", "app.py").out


@each_framework
def test_a_release_without_the_option_is_not_told_to_use_it(project, check, source, older):
    write(project, {"app.py": source})
    assert "AWF807" in check().out
    write(project, {"requirements.txt": older})
    assert "AWF807" not in check().out


@needs_frameworks
def test_the_ids_that_are_reported_are_those_that_adk_refuses(tmp_path):
    chance = random.Random(0)
    pieces = [*"aZ9_-/.:é ", "sessions/"]
    ids = {"".join(chance.choices(pieces, k=chance.randrange(5))) for _ in range(200)}
    calls = [CALL.format(each) for each in sorted({*ids, "sessions/", "a/sessions/b"})]
    asking = tmp_path / "asking.py"
    asking.write_text(OFFLINE + VERTEX + ASK_ADK.format(calls=calls), encoding="utf-8")
    status, printed = run(asking, tmp_path)
    assert status == 0, printed
    refused = json.loads(printed.partition("REFUSED")[2].splitlines()[0])

    program = tmp_path / "project" / "program.py"
    program.parent.mkdir()
    lines = [*VERTEX.splitlines(), *calls]
    program.write_text("\n".join(lines), encoding="utf-8")
    assert 0 < len(refused) < len(calls)
    assert {lines[at.line - 1] for at, *_ in reported(program)} == set(refused)
