"""A decorator in another file swallows a pause: one finding, on the line to change."""

import asyncio

import pytest

from tests.linter.server.editor import editor_in
from tests.linter.support import run_module, write

TRACING = """\
def traced(function):
    def wrapper(*args, **kwargs):
        try:
            return function(*args, **kwargs)
        except Exception:
            return {}

    return wrapper
"""
NODES = """\
from langchain_core.tools import tool
from langgraph.types import interrupt

from tracing import traced


@traced
def ask(state):
    return {"answer": interrupt("Ship it?")}
"""
GRAPH = """\
from langgraph.graph import StateGraph

from nodes import ask

builder = StateGraph(dict)
builder.add_node("ask", ask)
graph = builder.compile()
"""
PROJECT = {"pyproject.toml": "", "tracing.py": TRACING, "nodes.py": NODES, "graph.py": GRAPH}
AS_A_TOOL = {"nodes.py": NODES.replace("@traced", "@tool\n@traced"), "graph.py": ""}


def places(output):
    return [line.removeprefix("./").partition(" ")[0] for line in output.splitlines()]


def flake8():
    return run_module("flake8", "--isolated", "--select=AWF").stdout


def test_it_is_reported_once_at_the_except_from_every_entry_point(project, check):
    write(project, PROJECT)
    for named in (".", "graph.py", "nodes.py", "tracing.py"):
        assert places(check(named).out) == ["tracing.py:5:9:"]
    assert places(flake8()) == ["tracing.py:5:9:"]

    async def from_the_server():
        async with editor_in(project) as editor:
            assert await editor.open("graph.py") == []
            await editor.shows("tracing.py", ["AWF501"])

    asyncio.run(from_the_server())


@pytest.mark.parametrize(
    ("changes", "name", "line"),
    [({}, "graph.py", '"ask", ask)'), (AS_A_TOOL, "nodes.py", "@tool")],
    ids=["node", "tool"],
)
def test_a_noqa_where_the_first_release_reported_it_still_works(
    project, check, changes, name, line
):
    files = PROJECT | changes
    write(project, files)
    assert places(check().out) == ["tracing.py:5:9:"]
    write(project, {name: files[name].replace(line, f"{line}  # noqa: AWF501")})
    assert (check().out, flake8()) == ("", "")
