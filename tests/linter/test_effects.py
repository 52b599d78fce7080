"""The settings that name a team's own effects and harmless calls."""

import pytest

from tests.linter.support import findings_of, write
from wflint.errors import UsageError

NODE = """\
import requests
from acme import Ledger
from app import progress
from langgraph.types import interrupt


def review(state):
    Ledger().scribble(state["order"])
    progress.Board().page(state["order"])
    progress.report(state["order"])
    requests.post(state["hook"])
    return {"answer": interrupt("Ship?")}
"""
PROGRESS = """\
import requests


class Board:
    def page(self, order):
        print(order)


def report(order):
    requests.post("https://example.invalid", json=order)
"""


def lines_reported(folder, settings):
    files = {"app/__init__.py": "", "app/node.py": NODE, "app/progress.py": PROGRESS}
    write(folder, {**files, "pyproject.toml": f"[tool.wflint]\n{settings}\n"})
    return sorted(each.location.line for each in findings_of(folder / "app/node.py"))


@pytest.mark.parametrize(
    ("settings", "lines"),
    [
        ("", [10, 11]),
        ('extend-effects = ["acme.Ledger.scribble"]', [8, 10, 11]),
        ('extend-effects = ["acme.Ledger().scribble"]', [8, 10, 11]),
        ('extend-effects = ["app.progress.Board.page"]', [9, 10, 11]),
        ('extend-harmless = ["app.progress.report"]', [11]),
        ('extend-harmless = ["requests.*"]', []),
        ('extend-effects = ["acme.*"]\nextend-harmless = ["acme.Ledger", "*.scribble"]', [10, 11]),
    ],
)
def test_settings_come_before_the_table(tmp_path, settings, lines):
    assert lines_reported(tmp_path, settings) == lines


def test_an_entry_that_is_no_name_is_refused(tmp_path):
    with pytest.raises(UsageError, match='lists "send mail", which is not a name'):
        lines_reported(tmp_path, 'extend-effects = ["send mail"]')
