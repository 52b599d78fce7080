"""`wflint graph` on agents, entrypoints, factories, folders and a langgraph.json."""

import json

import pytest

from tests.linter.support import write

AGENTS = """\
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.func import entrypoint, task
from langgraph.types import interrupt


def pay(amount): ...
def ask(question):
    return interrupt(question)


@task
def draft(topic): ...


@entrypoint()
def essay(topic):
    return interrupt(draft(topic).result())


clerk = create_agent("m", [pay, ask], middleware=[HumanInTheLoopMiddleware({"pay": True})])
helper = {"name": "helper", "tools": [pay]}
boss = create_deep_agent("m", subagents=[helper], interrupt_on={"pay": True, "execute": True})
"""
FACTORIES = """\
import contextlib

from langgraph.graph import START, StateGraph

builder = StateGraph(dict).add_node("open", lambda state: {}).add_edge(START, "open")


def build(name):
    made = StateGraph(dict).add_node(name, lambda state: {}).add_edge(START, name)
    return made.compile(interrupt_before=[name])


async def make(config):
    return build("send")


@contextlib.asynccontextmanager
async def managed(config):
    yield build("close")
"""
GRAPHS = {name: f"./app/factories.py:{name}" for name in ("builder", "make", "managed")}


@pytest.fixture
def graph(project, wflint):
    config = json.dumps({"graphs": {f"{name}-id": target for name, target in GRAPHS.items()}})
    files = {"app/agents.py": AGENTS, "app/factories.py": FACTORIES, "langgraph.json": config}
    write(project, {**files, "tests/test_it.py": FACTORIES.replace("send", "tested")})
    return lambda target: wflint("graph", target).out


def headings(picture):
    return [line for line in picture.splitlines() if line[:1].isalpha()]


def test_entrypoints_agents_and_deep_agents_are_drawn(graph):
    assert graph("app/agents.py:essay") == "entrypoint essay  [pauses: interrupt]\n└── task draft\n"
    assert graph("app/agents.py:clerk").splitlines() == [
        "agent graph clerk",
        "├── node model",
        "├── tool pay  [pauses: approval]",
        "└── tool ask  [pauses: interrupt]",
    ]
    assert graph("app/agents.py:boss").splitlines() == [
        "deep agent boss",
        "├── node model",
        "├── tool execute  [pauses: approval]",
        "└── subagent helper",
        "    └── tool pay  [pauses: approval]",
    ]


def test_a_name_may_be_a_factory(graph):
    picture = graph("app/factories.py:make")
    assert picture.startswith("graph make\n├── node send  [pauses: breakpoint before]\n")


def test_a_langgraph_json_gives_its_graphs_by_their_ids(graph):
    assert headings(graph("langgraph.json")) == [f"graph {name}-id" for name in GRAPHS]
    assert "node close" in graph("langgraph.json:managed-id")


def test_a_folder_gives_the_workflows_of_all_but_its_tests(graph):
    picture = graph(".")
    assert "deep agent boss" in headings(picture)
    assert "node send" in picture
    assert "tested" not in picture


def test_a_project_that_starts_a_web_server_is_drawn(project, graph):
    write(project, {"app/serve.py": 'import uvicorn\n\nuvicorn.run("app.api:app", workers=2)\n'})
    assert headings(graph("app/factories.py:make")) == ["graph make"]
