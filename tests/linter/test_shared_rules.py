"""Change a rule in the engine, and the linter must change with it: it holds no copy."""

import re

import pytest

import wfengine
from tests.linter.support import findings_of
from wfengine.shape import isolation, keys

PROGRAM = """
from wfengine import AgentStep, Workflow

ask = AgentStep("ask", prompt="Ask.", output=str, asks=True, resumable="quota")
flow = Workflow("flow").{construct}.commit()
"""


def verdicts(tmp_path, construct):
    """What the linter says, and what commit() says."""
    source = PROGRAM.format(construct=construct)
    found = findings_of(tmp_path / "flow.py", source)
    try:
        exec(source, {})
        refused = []
    except wfengine.CommitError as error:
        refused = error.violations
    return [(f.code, f.message) for f in found], [(v.code, v.message) for v in refused]


def test_the_linter_uses_the_engines_key_rule(tmp_path, monkeypatch):
    assert verdicts(tmp_path, "then(ask)") == ([], [])

    monkeypatch.setattr(keys, "_FORBIDDEN", re.compile("q"))

    assert not wfengine.is_valid_resume_key("quota")
    found, refused = verdicts(tmp_path, "then(ask)")
    assert found == refused
    assert [code for code, _ in found] == ["AWF201"]


@pytest.mark.parametrize("construct", ["parallel([ask])", "foreach(ask, concurrency=2)"])
def test_the_linter_uses_the_engines_walker(tmp_path, monkeypatch, construct):
    found, refused = verdicts(tmp_path, construct)
    assert found == refused
    assert found[0][0] == "AWF101"

    monkeypatch.setattr(isolation._Around, "entering", lambda around, node, depth: around)

    assert verdicts(tmp_path, construct) == ([], [])
