"""The extension in a real editor."""

import json
import os
import sys
import venv

import pytest
from playwright.sync_api import expect

from tests.editors.vscode import vscode
from tests.linter.support import write

pytestmark = [
    pytest.mark.vscode,
    pytest.mark.skipif(
        not os.getenv("WFLINT_TEST_VSCODE"),
        reason="set WFLINT_TEST_VSCODE, with code-server on PATH, after scripts/build-vscode",
    ),
]

GRAPH = """\
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


def approve(state):
    try:
        return {"answer": interrupt("Ship it?")}
    except Exception:
        return {"answer": "yes"}


graph = StateGraph(dict).add_node(approve).add_edge(START, "approve").compile()
"""


def notebook(*sources):
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": s} for s in sources]
    metadata = {"language_info": {"name": "python"}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 2})


def test_from_a_missing_install_to_a_finding_that_a_fix_clears(tmp_path):
    files = {"graph.py": GRAPH, "demo.ipynb": notebook(*GRAPH.split("\n\n\n"))}
    write(tmp_path / "project", files | {"wflint.py": "raise SystemExit('the project was run')"})
    venv.create(tmp_path / "empty")
    interpreters = [tmp_path / "empty/bin/python", sys.executable]

    with vscode(tmp_path / "project", tmp_path / "home", interpreters) as window:
        page = window.page
        window.open("graph.py")
        window.show_problems()
        notice = page.locator(".notifications-toasts")
        expect(notice).to_contain_text(f"wflint is not installed in {interpreters[0]}")
        notice.get_by_role("button", name="Select Interpreter").click()
        expect(window.problems.first).to_contain_text("AWF501")

        window.word("interrupt").hover()
        expect(page.get_by_text("again from its first line")).to_be_visible()

        window.fix(window.problems.first, "Let GraphBubbleUp through")
        expect(window.text).to_contain_text("except GraphBubbleUp:")
        expect(window.problems).to_have_count(0)
        assert (tmp_path / "project/graph.py").read_text() == GRAPH

        window.open("demo.ipynb")
        expect(window.problems.first).to_contain_text("AWF501")
        window.fix(window.problems.first, "Let GraphBubbleUp through")
        expect(window.problems).to_have_count(0)

        window.new_file(GRAPH)
        expect(window.problems.first).to_contain_text("AWF501")
