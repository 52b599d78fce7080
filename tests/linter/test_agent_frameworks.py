"""The summary, notebooks, versions and pictures for pydantic-ai, OpenAI Agents and Strands."""

import subprocess
import sys

import pytest

from tests.linter.support import codes, write
from tests.linter.test_notebooks import notebook

OPENAI = """\
from agents import Agent, Runner, function_tool

payer = Agent("payer", tools=[function_tool(print, name_override="pay", needs_approval=True)])
triage = Agent("triage", handoffs=[payer])
payer.handoffs.append(triage)
result = await Runner.run(triage, "pay")
await Runner.run(triage, result.to_state())
"""
PYDANTIC_AI = """\
from pydantic_ai import Agent, DeferredToolRequests, Tool

pay = Tool(print, name="pay", requires_approval=True)
payer = Agent(output_type=[str, DeferredToolRequests], tools=[pay])
result = await payer.run("pay")
answers = result.output.build_results(approve_all=True)
await payer.run(message_history=result.all_messages(), deferred_tool_results=answers)
"""
STRANDS = """\
from strands import Agent
from strands.multiagent import GraphBuilder
from strands.vended_tools import handoff_to_user

builder = GraphBuilder()
builder.add_node(Agent(name="writer"))
builder.add_edge("writer", builder.add_node(Agent(tools=[handoff_to_user]), "review"))
graph = builder.build()
pause = graph("write").interrupts[0]
graph([{"interruptResponse": {"interruptId": pause.id, "response": "yes"}}])
"""
OVERLAP = """\
import asyncio
from strands import Agent

agent = Agent(agent_id="shop/clerk")
await asyncio.gather(agent.invoke_async("price?"), agent.invoke_async("stock?"))
"""


@pytest.mark.parametrize("source", [OPENAI, PYDANTIC_AI, STRANDS])
def test_the_summary_counts_outermost_agents_with_their_pauses_and_resumes(project, wflint, source):
    write(project, {"demo.ipynb": notebook(*source.split("\n\n"))})
    outcome = wflint("check", "--extend-select=AWF901")
    assert outcome.status == 0
    assert "Understood 1 workflow, 1 pause, 1 resume.\n" in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        (OPENAI, ["agent triage", "agent payer", "tool pay  [pauses: approval]"]),
        (PYDANTIC_AI, ["agent payer", "tool pay  [pauses: approval]"]),
        (STRANDS, ["node review", "tool handoff_to_user  [pauses: approval]", "writer -> review"]),
    ],
)
def test_a_picture_shows_what_an_agent_holds(project, wflint, source, lines):
    write(project, {"demo.ipynb": notebook(source)})
    drawn = [line.lstrip("│├└─ ") for line in wflint("graph", "demo.ipynb").out.splitlines()]
    assert set(lines) <= set(drawn)


@pytest.mark.parametrize(
    ("version", "expected", "outcome"),
    [
        ("1.4.0", ["AWF810"], "their messages get mixed"),
        ("1.21.0", ["AWF811", "AWF810"], "their messages get mixed"),
        ("1.22.0", ["AWF811", "AWF810"], "the later one raises"),
    ],
)
def test_what_strands_refuses_goes_by_its_version(project, check, version, expected, outcome):
    requirement = f"strands-agents=={version}"
    write(project, {"demo.ipynb": notebook(OVERLAP), "requirements.txt": requirement})
    printed = check().out
    assert codes(printed.replace("cell ", "")) == expected
    assert outcome in printed


def test_a_project_with_agents_of_its_own_loads_none_of_the_three(project):
    files = {"agents/__init__.py": "class Runner: ...", "main.py": "from agents import Runner"}
    write(project, files)
    program = "import sys, wflint.cli; wflint.cli.main(['check', '--jobs=1']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "wflint.index" in loaded
    assert not [name for name in loaded if name.endswith(("agents.table", "_ai.table", "ds.table"))]
