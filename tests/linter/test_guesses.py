"""A finding that rests on a guess is a warning, where its certain twin is an error."""

import pytest

from tests.linter.support import findings_of

SERVICE = """\
from fastapi import FastAPI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphInterrupt
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

def ask(state):
    return {"ok": interrupt("Ship it?")}

def ask_if_dear(state):
    return {"ok": interrupt("Pay it?") if state["amount"] > 100 else True}

def on(thread):
    return {"configurable": {"thread_id": thread}}

builder = StateGraph(dict).add_sequence([ask, ask_if_dear]).add_edge(START, "ask")
graph = builder.compile(checkpointer=InMemorySaver())
app = FastAPI()

@app.post("/start")
def start(thread: str, order: str):
    return graph.invoke({"order": order}, on(thread))

@app.post("/answer")
def answer(thread: str, ok: bool):
    return graph.invoke(Command(resume=ok), on(thread))

@app.post("/other")
def other(thread: str, text: str, amount: int):
"""
WHEN_PAUSED = """\
    if graph.get_state(on(thread)).interrupts:
        graph.invoke(%s, on(thread))
"""
CAUGHT = """\
    try:
        return graph.invoke({"order": text}, on(thread))%s
    except GraphInterrupt:
        return "waiting"
"""


@pytest.mark.parametrize(
    ("body", "code", "severity"),
    [
        (WHEN_PAUSED % '{"ok": text}', "AWF509", "error"),
        (WHEN_PAUSED % '{"order": text}', "AWF509", "warning"),
        (WHEN_PAUSED % "None", "AWF509", "warning"),
        ('    return ask({"amount": amount})', "AWF515", "error"),
        ('    return ask_if_dear({"amount": min(amount, 20)})', "AWF515", "warning"),
        (CAUGHT % '["status"]', "AWF805", "error"),
        (CAUGHT % '["status"] == "waiting"', "AWF805", "warning"),
    ],
)
def test_severity(tmp_path, body, code, severity):
    found = findings_of(tmp_path / "service.py", SERVICE + body)
    assert [each.severity for each in found if each.code == code] == [severity]
