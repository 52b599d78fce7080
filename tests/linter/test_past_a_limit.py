"""A fault that lies behind a limit on work is either found, or AWF901 says what was left out."""

import pytest

from tests.linter.support import codes, write

PRELUDE = """\
import os
from typing import TypedDict

import requests
import stripe
from fastapi import FastAPI, Request
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

app = FastAPI()

def build(node, saver=None):
    return StateGraph(dict).add_node("ask", node).add_edge(START, "ask").compile(saver)

def ask(state):
    return {"ok": interrupt("Ship it?")}

def count(rounds):
    for a in range(rounds):
        for b in range(100):
            total = a * b

def pay(state):
    stripe.Refund.create(charge=state["charge"])

def on(thread):
    return {"configurable": {"thread_id": thread}}
"""
IMPORTS = "from common import *\n"
LONG_LOOP = "    for a in range(3000):\n        for b in range(100):\n            total = a * b\n"


def calls_around(statement):
    """`f0` leads to the statement through 70 calls."""
    chain = "".join(f"def f{n}(state):\n    return f{n + 1}(state)\n" for n in range(70))
    return f"{chain}def f70(state):\n    {statement}\n"


def before_a_pause(body):
    node = f"def node(state):\n{body}\n    return ask(state)\n"
    return f"{node}graph = build(node, InMemorySaver())\n"


def resumed(graph="graph", first=""):
    return (
        '@app.post("/answer")\ndef answer(request: Request, thread: str, ok: bool):\n'
        f"{first}    return {graph}.invoke(Command(resume=ok), on(thread))\n"
    )


def parallel_write_after(optional_nodes=0, plain_nodes=0):
    lines = [
        "class State(TypedDict):\n    total: int",
        "builder, last = StateGraph(State), START",
        f"for n in range({plain_nodes}):",
        "    builder.add_node(f'n{n}', lambda state: {}).add_edge(last, f'n{n}')",
        "    last = f'n{n}'",
    ]
    for n in range(optional_nodes):
        lines += [
            f"builder.add_node('a{n}', lambda state: {{}}).add_node('b{n}', lambda state: {{}})",
            f"builder.add_conditional_edges(last, lambda s: 'a{n}' if s['total'] else 'b{n}')",
            f"builder.add_edge('a{n}', last := 'b{n}')",
        ]
    for name in "xy":
        lines.append(
            f"builder.add_node('{name}', lambda s: {{'total': 1}}).add_edge(last, '{name}')"
        )
    return "\n".join([*lines, "graph = builder.compile()\n"])


FOUND = {
    "a long loop in a handler": (
        "AWF505",
        PRELUDE + "graph = build(ask)\n" + resumed(first=LONG_LOOP),
    ),
    "a long loop in a node": ("AWF803", PRELUDE + before_a_pause(LONG_LOOP + "    pay(state)")),
    "a long loop in another file": ("AWF505", IMPORTS + resumed("slowly_built()")),
    "many reads before an effect": (
        "AWF803",
        PRELUDE + before_a_pause('    requests.get(state["url"])\n' * 70 + "    pay(state)"),
    ),
    "many functions that set the graph": (
        "AWF505",
        PRELUDE
        + "graph = None\n"
        + "".join(f"def set{n}():\n    global graph\n    graph = build(ask)\n" for n in range(7))
        + resumed(),
    ),
    "many ways through a graph": ("AWF513", PRELUDE + parallel_write_after(optional_nodes=12)),
}
NOT_FOLLOWED = {
    "a pause in nested calls": (
        "what this does",
        PRELUDE + calls_around("return ask(state)") + "graph = build(f0)\n",
    ),
    "an effect in nested calls": (
        "what is done before this pause",
        PRELUDE + calls_around("pay(state)") + before_a_pause("    f0(state)"),
    ),
    "a thread id in nested calls": (
        "the thread",
        PRELUDE
        + calls_around("return '1'")
        + "graph = build(ask, InMemorySaver())\n"
        + resumed(first="    thread = f0(thread)\n"),
    ),
    "an effect after a long helper": (
        "what is done before this pause",
        PRELUDE
        + "def settle(state):\n    count(200)\n    pay(state)\n"
        + before_a_pause("    settle(state)"),
    ),
    "a pause after many calls into another file": (
        "what this does",
        IMPORTS + before_a_pause("    count(1)\n" * 450 + "    pay(state)"),
    ),
    "a saver under many conditions": (
        "the checkpointer",
        PRELUDE
        + "saver = None\n"
        + "".join(
            f"if os.getenv('A{n}'):\n    saver = None if os.getenv('B{n}') else False\n"
            for n in range(120)
        )
        + "graph = build(ask, saver)\n"
        + resumed(),
    ),
    "many steps of a graph": (
        "which nodes run together",
        PRELUDE + parallel_write_after(plain_nodes=1_010),
    ),
}


@pytest.fixture
def findings(project, check):
    def of(source):
        common = f"{PRELUDE}def slowly_built():\n{LONG_LOOP}    return build(ask)\n"
        write(project, {"main.py": source} | ({"common.py": common} if IMPORTS in source else {}))
        return check("--extend-select=AWF901").out

    return of


@pytest.mark.parametrize("name", FOUND)
def test_the_fault_is_found(findings, name):
    code, source = FOUND[name]
    assert code in codes(findings(source))


@pytest.mark.parametrize("name", NOT_FOLLOWED)
def test_what_is_not_followed_is_named(findings, name):
    part, source = NOT_FOLLOWED[name]
    assert f"AWF901 {part} is not known" in findings(source)
