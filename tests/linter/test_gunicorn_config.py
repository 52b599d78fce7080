"""The number of workers in a gunicorn.conf.py, for a service that keeps its pauses in memory."""

import pytest

from tests.linter.support import codes, write

SERVICE = """\
from fastapi import FastAPI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

builder = StateGraph(dict).add_node("ask", lambda state: {"ok": interrupt("Ship it?")})
graph = builder.add_edge(START, "ask").compile(checkpointer=InMemorySaver())
app = FastAPI()

@app.post("/{order}")
def start(order: str):
    return graph.invoke({}, {"configurable": {"thread_id": order}})

@app.post("/{order}/answer")
def answer(order: str, ok: bool):
    return graph.invoke(Command(resume=ok), {"configurable": {"thread_id": order}})
"""


@pytest.mark.parametrize(
    ("config", "command", "found"),
    [
        ("workers = 4", "", ["AWF807"]),
        (b"\xef\xbb\xbf# f\xc3\xbcr alle\r\nworkers: int = 2\r\n", "", ["AWF807"]),
        ("workers = multiprocessing.cpu_count() * 2 + 1", "gunicorn main:app", ["AWF807"]),
        ("workers = max(2, cpu_count() // 2)", "", ["AWF807"]),
        ("workers = os.cpu_count()", "", ["AWF901"]),
        ("workers = int(os.getenv('WORKERS', 4))", "", ["AWF901"]),
        ("workers = 4\nif DEBUG:\n    workers = 1", "", ["AWF901"]),
        ("workers = 1", "", []),
        ("threads = 4", "", []),
        ("workers = (", "", []),
        ("workers = 4", "gunicorn -w 1 main:app", []),
        ("workers = 4", "uvicorn main:app", []),
    ],
)
def test_several_workers_cannot_share_pauses_in_memory(project, check, config, command, found):
    files = {"main.py": SERVICE, "gunicorn.conf.py": config, "Procfile": f"web: {command}"}
    write(project, {"pyproject.toml": "", **files})
    assert codes(check("--extend-select=AWF901").out) == found
