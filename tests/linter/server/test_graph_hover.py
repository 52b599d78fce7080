import pytest

from tests.linter.support import write
from wflint import extraction
from wflint.server.hover import hover
from wflint.server.markup import Markup
from wflint.session import Cache, Session

in_session = pytest.mark.asyncio(loop_scope="session")

GRAPH = """\
import requests
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

@task
def notify():
    requests.post("https://example.com/once")

def ask(question):
    return interrupt(question)

def review(state):
    notify().result()
    first = interrupt("Ship it?")
    requests.post(state["webhook"])
    return {"answers": [first, ask("Sure?")]}

inner = StateGraph(dict).add_node("sign", lambda state: interrupt("Sign?"))
builder = StateGraph(dict)
builder.add_node("review", review)
builder.add_node("audit", lambda state: {})
builder.add_node("legal", inner.add_edge(START, "sign").compile())
builder.add_edge(START, "review")
builder.add_edge(START, "audit")
builder.add_edge("audit", "legal")
graph = builder.compile(checkpointer=InMemorySaver(), interrupt_before=["audit"])
"""
APP = """\
import uuid
from fastapi import FastAPI
from langgraph.types import Command
from graph import graph

app = FastAPI()

@app.post("/start")
def start():
    return graph.invoke({}, {"configurable": {"thread_id": str(uuid.uuid4())}})

@app.post("/answer")
def answer(thread: str, text: str):
    return graph.invoke(Command(resume=text), {"configurable": {"thread_id": thread}})
"""
SAVER = "- Saver: `InMemorySaver` from `graph.py:28`, which keeps pauses in memory until the process ends."  # noqa: E501
REVIEW = f"""\
Node `review` of the graph at `graph.py:28`

- It pauses at `graph.py:16`.
- A resume runs `review` again from its first line.
- That repeats `requests.post` at `graph.py:17`.
- It can share its step with `audit`.
{SAVER}
- Run at `app.py:10`. Thread: from a random value that is made at `app.py:10`.
- Resumed at `app.py:14`. Thread: from the request to `answer`."""


@pytest.fixture
def service(editor):
    write(editor.root, {"graph.py": GRAPH, "app.py": APP})
    return editor


@in_session
async def test_a_node_is_known_by_its_function_its_name_and_the_call_that_adds_it(service):
    await service.open("graph.py")
    for word in ("review(state)", 'add_node("review"', 'review", review', 'review")'):
        assert await service.hover("graph.py", word) == REVIEW
    assert await service.hover("graph.py", "webhook") is None


@in_session
async def test_a_nodes_name_is_known_in_any_argument_of_its_builder_and_nowhere_else(service):
    more = (
        'builder.add_conditional_edges("audit", print, path_map={1: "review"})\nprint("review")\n'
    )
    await service.type("graph.py", GRAPH.replace("graph = ", f"{more}graph = "))
    assert (await service.hover("graph.py", 'review"}')).startswith("Node `review`")
    assert (await service.hover("graph.py", 'audit"]')).startswith("Node `audit`")
    assert await service.hover("graph.py", 'review")') is None


@in_session
async def test_each_pause_tells_what_is_done_again_before_it(service):
    await service.open("graph.py")
    first = await service.hover("graph.py", 'interrupt("Ship')
    assert first.startswith("Pause in node `review` of the graph at `graph.py:28`")
    assert "No write or model call was seen before the pause." in first
    assert "That repeats `requests.post`" in await service.hover("graph.py", "interrupt(question")


@in_session
async def test_a_subgraph_has_its_parents_saver_and_a_breakpoint_repeats_nothing(service):
    await service.open("graph.py")
    assert "those of its parent" in await service.hover("graph.py", 'interrupt("Sign')
    legal = await service.hover("graph.py", 'legal")')
    assert "goes on inside `legal`" in legal
    assert "alone in its step" in legal
    assert "stops the run before it" in await service.hover("graph.py", 'audit", "legal')


@in_session
async def test_a_resume_tells_its_thread_and_follows_unsaved_edits_elsewhere(service):
    await service.open("app.py")
    text = await service.hover("app.py", "resume=")
    assert text.startswith(
        "Resume of the graph at `graph.py:28`\n\n"
        f"- Thread: from the request to `answer`.\n{SAVER}\n- It can pause in `review` and `legal`."
    )
    await service.type("graph.py", GRAPH.replace("InMemorySaver()", "None"))
    assert "Saver: none, so no pause is kept." in await service.hover("app.py", "resume=")


@in_session
async def test_a_factorys_graph_has_one_block_with_the_saver_of_each_caller(editor):
    factory = (
        "def build(saver):\n"
        '    made = StateGraph(dict).add_node("pack", print).add_edge(START, "pack")\n'
        "    return made.compile(checkpointer=saver)\n"
        "kept, plain = build(InMemorySaver()), build(None)\n"
    )
    await editor.type("graph.py", GRAPH.partition("@task")[0] + factory)
    text = await editor.hover("graph.py", 'pack")')
    assert (text.count("Node `pack`"), text.count("- Saver: ")) == (1, 2)


def test_a_hover_evaluates_nothing_that_a_check_has_evaluated(tmp_path, monkeypatch):
    write(tmp_path, {"project/graph.py": GRAPH, "project/app.py": APP})
    path, cache = tmp_path / "project/graph.py", Cache(str(tmp_path / "cache"))
    Session(cache=cache).check([path])
    monkeypatch.setattr(extraction, "Evaluator", None)
    monkeypatch.setattr(extraction, "outline_of", None)
    session = Session(cache=cache)
    markup = Markup(session, path.parent, is_markdown=True)
    assert hover(session, path, lambda at: at.line == 14, markup)[1] == REVIEW
    assert hover(session, path, lambda at: False, markup) is None
