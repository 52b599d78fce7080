"""Past its allowance, a file still follows other files' code that has to do with a workflow."""

import pytest

from tests.linter.support import codes, write

BUSY = "def rest(): ...\n\ndef busy(value):\n" + "    rest()\n" * 450
GRAPH = """
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

def build():
    builder = StateGraph(dict).add_node("ask", lambda state: {"answer": interrupt("Ship it?")})
    return builder.add_edge(START, "ask").compile(%s)
"""
REGISTRY = """
from graph import build

_graph = None

def start():
    global _graph
    _graph = build()

def current():
    return _graph
"""
SERVICE = """
from langgraph.types import Command
from logs import audit
from registry import current

def resume(thread, answer):
    audit(thread)
    return current().invoke(Command(resume=answer), {"configurable": {"thread_id": thread}})
"""
API = """
from busy import busy
from fastapi import FastAPI
from service import resume

app = FastAPI()

@app.post("/answer")
def answer(text: str):
    busy(text)
    return resume("everyone", text)
"""


@pytest.mark.parametrize("busy", [BUSY, "def busy(value): ..."], ids=["past", "within"])
def test_a_handler_is_followed_to_its_graph(project, check, busy):
    saver = "from langgraph.checkpoint.memory import InMemorySaver\n"
    files = {
        "api.py": API,
        "busy.py": busy,
        "graph.py": saver + GRAPH % "InMemorySaver()",
        "logs.py": "def audit(thread):\n    print(thread)\n",
        "registry.py": REGISTRY,
        "service.py": SERVICE,
    }
    write(project, files)
    assert codes(check("--select=AWF806").out) == ["AWF806"]
