"""Findings that rest on the version that a project asks for."""

from textwrap import dedent

import pytest

from tests.linter.support import codes, write
from wflint.report import FORMATS
from wflint.rules import all_rules

RETRIED = """\
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langgraph.types import interrupt


def ask(question):
    return interrupt(question)


agent = create_agent("model", [ask], middleware=[ToolRetryMiddleware()])
"""
LOCK = '[[package]]\nname = "langchain"\nversion = "{}"\n'


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({}, None),
        ({"uv.lock": LOCK.format("1.3.11")}, "1.3.11 (from uv.lock)"),
        ({"uv.lock": LOCK.format("1.3.12"), "requirements.txt": "langchain==1.2"}, None),
        ({"uv.lock": LOCK.format("1.2.0") + LOCK.format("1.7.1")}, None),
        ({"poetry.lock": LOCK.format("1.2.0").replace("\n", "\r\n")}, "1.2.0 (from poetry.lock)"),
        ({"requirements.txt": "LangChain[aws] == 1.2.3 \\\n".encode("utf-16")}, "1.2.3 (from"),
        ({"Pipfile.lock": '{"default": {"langchain": {"version": "==1.2.0"}}}'}, "1.2.0 (from"),
        ({"Pipfile.lock": "[]"}, None),
        ({"requirements-dev.txt": "langchain~=1.2.0  # old"}, "~=1.2.0 (from"),
        ({"requirements/base.txt": "langchain==1.2.*"}, "1.2.* (from"),
        ({"requirements.txt": "langchain>=1.2\nlangchain-core==1.2\n# langchain==1.2"}, None),
        (
            {
                "requirements.txt": "-r deps/base.txt",
                "deps/base.txt": "-c ../requirements.txt\nlangchain==1.2.0",
            },
            "1.2.0 (from",
        ),
        ({"requirements.txt": "langchain~=1.2"}, None),
        ({"pyproject.toml": '[project]\ndependencies = ["langchain>=1,<1.3"]'}, ">=1,<1.3 (from"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\nlangchain = "~1.2"'}, "~1.2 (from"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\nlangchain = "^1.2"'}, None),
        ({"uv.lock": LOCK.format("1.2.0"), "app/requirements.txt": "langchain==1.7.1"}, None),
        ({"other/requirements.txt": "langchain==1.2.0"}, None),
    ],
)
def test_a_retry_swallows_a_pause_only_in_old_releases(project, check, files, version):
    write(project, {"pyproject.toml": "", "app/agent.py": RETRIED, **files})
    out = check("--select=AWF501").out
    assert codes(out) == (["AWF501"] if version else [])
    assert version is None or f"with langchain {version}" in out


@pytest.mark.parametrize("options", ['tools=["other"]', 'retry_on=(OSError,), on_failure="error"'])
def test_a_retry_that_leaves_the_pause_alone_is_no_fault(project, check, options):
    source = RETRIED.replace("Middleware()", f"Middleware({options})")
    write(project, {"agent.py": source, "uv.lock": LOCK.format("1.2.0")})
    assert check("--select=AWF501").out == ""


def test_advice_fits_the_version_in_every_format_and_follows_a_change(project, wflint):
    write(project, {"agent.py": dedent(all_rules()["AWF703"].example)})
    newest = wflint("check").out
    assert "single_turn" in newest
    assert "assumes google-adk 2.0.0 or later" in newest
    write(project, {"requirements.txt": "google-adk==1.18.0\n"})
    assert "single_turn" not in wflint("check").out
    for name in FORMATS:
        assert "google-adk 1.18.0 (from requirements.txt)" in wflint("check", "--format", name).out


@pytest.mark.parametrize(
    ("pin", "found", "is_assumed"),
    [("", ["AWF515"], True), ("==1.3.6", ["AWF515"], False), ("==0.1.19", [], False)],
)
def test_a_saver_that_is_never_entered_says_when_it_assumes_a_version(
    project, check, pin, found, is_assumed
):
    source = """\
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.graph import START, StateGraph

        builder = StateGraph(dict).add_node("step", lambda state: {}).add_edge(START, "step")
        graph = builder.compile(checkpointer=SqliteSaver.from_conn_string("runs.db"))
    """
    write(project, {"graph.py": dedent(source), "requirements.txt": f"langgraph{pin}\n"})
    out = check("--select=AWF515", "--format=full").out
    assert ("assumes langgraph 0.2.0 or later" in out) == is_assumed
    assert codes(check("--select=AWF515").out) == found
