"""What facts say of the code that a host calls, and of what it passes."""

import textwrap

import pytest

from tests.linter.support import findings_in_files, write
from wflint import extraction
from wflint.facts.runs import Run
from wflint.facts.serving import Workers
from wflint.facts.values import Constant, OneOf, Open, made_from, options

HEAD = """
import enum, json, uuid
from typing import Annotated, Literal
import chainlit as cl, flask, gradio as gr
from fastapi import APIRouter, BackgroundTasks, Body, Depends, FastAPI, Header, Query, Request
from langgraph.types import Command
from pydantic import BaseModel, Field
from flow import graph

app = FastAPI()

def send(answer=1, thread="t"):
    return graph.invoke(Command(resume=answer), {"configurable": {"thread_id": thread}})
"""
FLOW = """
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph

graph = StateGraph(dict).compile(checkpointer=InMemorySaver())
"""


@pytest.fixture
def facts_in(tmp_path, monkeypatch):
    """The facts of one kind in a project, whose `api.py` has `source` after the common head."""
    found, real = [], extraction.facts_of

    def facts_of(program, path):
        facts = real(program, path)
        found.extend(facts)
        return facts

    def run(kind, source, **others):
        files = {f"{name}.py": textwrap.dedent(text) for name, text in others.items()}
        files |= {"api.py": HEAD + textwrap.dedent(source), "flow.py": FLOW}
        write(tmp_path, files)
        findings_in_files([tmp_path / name for name in files])
        return [each for each in found if isinstance(each, kind)]

    monkeypatch.setattr(extraction, "facts_of", facts_of)
    return run


def hosting(runs):
    entries = (run.situation.entry for run in runs)
    return {(each.host, each.role) for each in entries if each.host}


@pytest.mark.parametrize(
    ("host", "source"),
    [
        ("fastapi", "@app.post('/')\ndef f(): send()"),
        ("fastapi", "router = APIRouter()\n@router.websocket('/')\nasync def f(socket): send()"),
        ("fastapi", "def f(): send()\napp.add_api_route('/', f)"),
        ("fastapi", "def f(request: Request): send()"),
        (
            "fastapi",
            "@app.post('/')\ndef f():\n def events(): yield send()\n return unseen(events)",
        ),
        ("fastapi", "@app.post('/')\ndef f(tasks: BackgroundTasks): tasks.add_task(send, 2)"),
        ("fastapi", "def own(f): return lambda: f()\n@app.post('/')\n@own\ndef f(): send()"),
        ("starlette", "from starlette.routing import Route\ndef f(r): send()\nRoute('/', f)"),
        ("flask", "site = flask.Flask('')\n@site.route('/')\ndef f(): send()"),
        ("flask", "def f(): send()\nflask.Blueprint('', '').add_url_rule('/', view_func=f)"),
        ("django", "from django.views import View\nclass V(View):\n def post(self, r): send()"),
        ("chainlit", "@cl.on_message\nasync def f(message): await cl.make_async(send)()"),
        ("gradio", "def f(text, history): send()\ngr.ChatInterface(f).launch()"),
        ("gradio", "def f(text): send()\ngr.Button().click(fn=f)"),
        ("streamlit", "import streamlit as st\nif st.button('Go'): send()"),
        ("web", "def add(site):\n @site.post('/')\n def f(): send()"),
    ],
)
def test_a_handler_is_known_with_its_host(facts_in, host, source):
    assert hosting(facts_in(Run, source)) == {(host, "request")}


def test_a_view_is_known_by_its_route_in_another_file(facts_in):
    urls = "import api\nfrom django.urls import path\nurlpatterns = [path('', api.view)]"
    assert hosting(facts_in(Run, "def view(request): send()", urls=urls)) == {("django", "request")}


@pytest.mark.parametrize(
    "source",
    [
        "@app.on_event('startup')\ndef f(): send()",
        "from contextlib import asynccontextmanager as manager\n"
        "@manager\nasync def f(app): send(); yield\nFastAPI(lifespan=f)",
    ],
)
def test_start_up_code_is_no_handler(facts_in, source):
    assert hosting(facts_in(Run, source)) == {("fastapi", "startup")}


def test_a_script_that_takes_its_secrets_from_streamlit_is_no_page(facts_in):
    [run] = facts_in(Run, "import streamlit as st\nsend(st.secrets['answer'])")
    assert run.situation.entry.is_script


MODELS = """
class Verdict(str, enum.Enum):
    YES = "yes"
    NO = "no"

class Note(BaseModel):
    kind: Literal["approve", "reject"]

class Reply(BaseModel):
    approved: bool
    verdict: Verdict
    note: Note
    thread: str = Field("main", min_length=1)

@app.post("/")
"""


def one_of(*values):
    return OneOf(tuple(map(Constant, values)))


def test_a_dumped_request_keeps_the_types_of_its_fields(facts_in):
    [run] = facts_in(Run, MODELS + "def f(body: Reply): send(body.model_dump(mode='json'))")
    [answer] = run.answers
    assert answer.get("approved").name == "builtins.bool()"
    assert answer.get("verdict") == one_of("yes", "no")
    assert answer.get("note").get("kind") == one_of("approve", "reject")


def test_a_branch_narrows_the_values_of_a_field(facts_in):
    source = "def f(body: Reply):\n if body.note.kind != 'approve': send(body.note.kind)"
    [run] = facts_in(Run, MODELS + source)
    assert options(run.answers[0]) == (Constant("reject"),)


@pytest.mark.parametrize(
    ("parameter", "thread", "default"),
    [
        ("body: Reply", "body.thread", "main"),
        ("body: Annotated[Reply, Body()]", "f'chat-{body.thread}'", "main"),
        ("thread: str = 'main'", "thread", "main"),
        ("thread: str = Header(default='main')", "thread", "main"),
        ("thread: Annotated[str, Query()] = 'main'", "thread", "main"),
        ("thread=Depends(lambda name='main': name)", "thread", "main"),
        ("thread: str = Query(...)", "thread", None),
        ("thread: str | None = None", "thread", None),
    ],
)
def test_a_thread_from_a_request_carries_its_default(facts_in, parameter, thread, default):
    [run] = facts_in(Run, f"{MODELS}def f({parameter}): send(1, {thread})")
    [origin] = made_from(run.thread)
    assert origin.default == (default and Constant(default))


@pytest.mark.parametrize(
    "body", ["flask.request.get_json()", "json.loads(request.body)", "(await request.json())"]
)
def test_a_thread_from_a_plain_body_may_be_its_fallback(facts_in, body):
    [run] = facts_in(Run, f"async def f(request: Request): send(1, {body}.get('id', 'main'))")
    given, fallback = options(run.thread)
    assert isinstance(given, Open)
    assert fallback == Constant("main")


def test_a_blank_entry_of_a_session_may_have_been_filled(facts_in):
    source = """
        import streamlit as st
        if "chat" not in st.session_state:
            st.session_state.chat = {"thread": None}
        send(1, st.session_state.chat["thread"])
    """
    [run] = facts_in(Run, source)
    assert any(isinstance(each, Open) for each in options(run.thread))


@pytest.mark.parametrize(
    ("arguments", "numbers"),
    [("workers=4", [4]), ("workers=1", []), ("workers=4, reload=True", [])],
)
def test_workers_are_counted_in_a_file_that_names_no_workflow(facts_in, arguments, numbers):
    workers = facts_in(Workers, "", serve=f"import uvicorn\nuvicorn.run('api:app', {arguments})")
    assert [each.number for each in workers] == numbers
    assert all(each.application.name == "api.py" for each in workers)
