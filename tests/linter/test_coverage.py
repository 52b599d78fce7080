"""What a check says that it understood, lost and skipped."""

import json

import pytest

from tests.linter.support import CLEAN, UNRESOLVED, codes, write
from tests.linter.test_notebooks import notebook

GRAPH = """\
import importlib
import uuid

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_community.tools import ShellTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt

plugin = importlib.import_module("plugin")
builder = StateGraph(dict).add_edge(START, "ask")
builder.add_node("ask", lambda state: {"answer": interrupt("Ship it?")})
graph = builder.compile(checkpointer=InMemorySaver())
"""
RESUME = """\
from fastapi import FastAPI
from langgraph.types import Command

from flow import graph

app = FastAPI()


def answer(graph, thread, text):
    return graph.invoke(Command(resume=text), {"configurable": {"thread_id": thread}})
"""
CALLER = """\
from api import answer, app, graph


@app.post("/answer")
def post(thread: str, text: str):
    return answer(graph, thread, text)
"""
ON_A_THREAD = '{"configurable": {"thread_id": "1"}}'


def summary(outcome):
    return outcome.out.splitlines()[-2]


def test_the_summary_counts_the_named_files_with_a_cold_or_a_warm_cache(project, wflint):
    write(project, {"flow.py": GRAPH, "api.py": RESUME})
    lost = "1 place not followed (--extend-select AWF901)"
    for _ in range(2):
        assert summary(wflint("check")) == f"Understood 1 graph, 1 pause, 1 resume; {lost}."
        assert summary(wflint("check", "flow.py")) == "Understood 1 graph, 1 pause, 0 resumes."
    assert summary(wflint("check", "--extend-select=AWF901")).endswith("1 place not followed.")


def test_with_nothing_understood_the_summary_says_only_what_was_lost(project, wflint):
    write(project, {"clean.py": CLEAN, "lost.py": UNRESOLVED})
    assert wflint("check", "clean.py").out == "Checked 1 file: no findings.\n"
    assert summary(wflint("check")) == "1 place not followed (--extend-select AWF901)."


def test_a_place_is_followed_if_a_real_caller_follows_it(project, check):
    write(project, {"flow.py": GRAPH, "api.py": RESUME, "test_api.py": CALLER})
    assert check("--select=AWF901").out.startswith("api.py:10:18: AWF901 the graph is not known")
    write(project, {"routes.py": CALLER})
    assert check("--select=AWF901").out == ""


@pytest.mark.parametrize(
    ("code", "part"),
    [
        ('builder.add_node("more", plugin.node).compile()', 'node "more"'),
        ('builder.add_node("tools", ToolNode(plugin.tools)).compile()', "a tool"),
        ('builder.add_conditional_edges("ask", plugin.route).compile()', 'the router after "ask"'),
        ('builder.add_edge("ask", plugin.last).compile()', "a node or an edge"),
        ("plugin.extend(builder)\nbuilder.compile()", "a node or an edge"),
        ('create_agent("m", middleware=[plugin.gate()])', "a middleware"),
        (
            'create_agent("m", middleware=[HumanInTheLoopMiddleware(plugin.policy)])',
            "which tools need approval",
        ),
        ("from deepagents import *\ncreate_deep_agent(subagents=plugin.team)", "a subagent"),
        (f"plugin.graph.invoke({{}}, {ON_A_THREAD})", "the graph"),
        ("plugin.send(Command(resume=1))", "the graph that gets this answer"),
        (
            f"builder.compile(plugin.saver).invoke(Command(resume=1), {ON_A_THREAD})",
            "the checkpointer",
        ),
        ("def answer(config):\n    graph.invoke(Command(resume=1), config)", "the thread"),
        (
            "def again(n):\n    return builder.compile() if n > 99 else again(n + 1)\n"
            "again(0).invoke({})",
            "what this does",
        ),
        (f"x = print(), {'0, ' * 100_000}", "what this does"),
        ('builder.add_node("tools", ToolNode([ShellTool()])).compile()', None),
        ("def make():\n    return builder.compile()", None),
        ('builder.add_conditional_edges("ask", tools_condition).compile()', None),
        ('if plugin.on:\n    builder.add_edge("ask", "ask")\nbuilder.compile()', None),
        ('graph.invoke(Command(resume=1), {"configurable": {"thread_id": input()}})', None),
        (f"def test_it():\n    plugin.graph.invoke(Command(resume=1), {ON_A_THREAD})", None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_is_lost_is_named(project, check, code, part):
    write(project, {"flow.py": f"{GRAPH}{code}\n"})
    lines = check("--select=AWF901").out.splitlines()
    parts = [line.partition(" AWF901 ")[2].partition(" is not known: ")[0] for line in lines]
    assert parts == ([part] if part else [])


def test_a_lost_node_cannot_matter_where_nothing_pauses(project, check):
    source = GRAPH.replace('lambda state: {"answer": interrupt("Ship it?")}', "plugin.node")
    write(project, {"flow.py": source})
    assert check("--select=AWF901").out == ""


def test_a_named_file_that_holds_no_python_says_so(project, wflint):
    files = {"notes.md": "# It's prose\n", "r.ipynb": notebook("x <- 1", language="R")}
    write(project, {**files, "script": CLEAN})
    assert wflint("check", *files, "script") == (
        0,
        "Checked 1 file: no findings.\n",
        "wflint: warning: notes.md is skipped: it is not a Python file or a notebook\n"
        "wflint: warning: r.ipynb is skipped: it has no cell of Python\n",
    )


def test_a_langgraph_json_that_cannot_be_followed_says_so(project, check):
    write(project, {"flow.py": GRAPH, "langgraph.json": '{\n"graphs": {"a": "./flow.py:graph",}}'})
    for named in (".", "flow.py", "langgraph.json"):
        assert check(named).out.startswith("langgraph.json:2:")
        assert codes(check(named).out) == ["AWF001"]
    graphs = {"a": "./flow.py:graph", "b": "./gone.py:graph", "c": "./flow.py:gone", "d": "a.ts:g"}
    write(project, {"langgraph.json": json.dumps({"graphs": graphs})})
    lost = check("--select=AWF901").out.splitlines()
    assert sorted(line.split('"')[1] for line in lost) == ["b", "gone"]


def test_a_builder_that_the_platform_compiles_is_checked(project, wflint):
    source = GRAPH.replace("graph = builder.compile(checkpointer=InMemorySaver())\n", "")
    write(project, {"flow.py": source, "served.py": "from flow import builder as graph\n"})
    assert summary(wflint("check")).startswith("Understood 0 graphs")
    write(project, {"langgraph.json": '{"graphs": {"a": "./served.py:graph"}}'})
    assert summary(wflint("check")) == "Understood 1 graph, 1 pause, 0 resumes."
