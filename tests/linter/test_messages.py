"""What findings say about conditions, and where they point besides."""

import pytest

from tests.linter.support import findings_of

HEADER = """
import os
from wfengine import AgentStep, Workflow
ask = AgentStep("ask", prompt="Ask.", output=str, asks=True)
PROD = os.getenv("STAGE") == "prod"
"""
FLOW = 'Workflow("flow").foreach(ask, concurrency=workers).commit()'
FAULT = 'step "ask" asks questions but can overlap with a sibling'


def check(tmp_path, setup):
    return findings_of(tmp_path / "flow.py", f"{HEADER}{setup}\n{FLOW}")


@pytest.mark.parametrize(
    ("setup", "condition"),
    [
        ("workers = 4 if PROD else 1", "`PROD` is true"),
        ("workers = 1 if not PROD else 4", "`not PROD` is false"),
        ("workers = (4, 1)[PROD]", "`(4, 1)[PROD]` is false"),
        ("workers = {'eu': 4}.get(os.getenv('ZONE'), 1)", "`os.getenv('ZONE')` is 'eu'"),
        (
            "match os.getenv('ZONE'):\n case 'eu': workers = 1\n case _: workers = 4",
            "`os.getenv('ZONE')` is not 'eu'",
        ),
        (
            "try:\n import uvloop\n workers = 1\nexcept ImportError:\n workers = 4",
            "`except ImportError` is taken",
        ),
    ],
)
def test_an_error_names_its_condition(tmp_path, setup, condition):
    (finding,) = check(tmp_path, setup)
    assert finding.message == f"{FAULT} (when {condition})"
    assert finding.related[-1].label == "the condition that leads here"


def test_a_fault_on_both_sides_names_no_condition(tmp_path):
    assert [each.message for each in check(tmp_path, "workers = 4 if PROD else 2")] == [FAULT]


def test_an_unknown_value_says_where_it_comes_from(tmp_path):
    warning, unresolved = check(tmp_path, "workers = int(os.environ['N']) * 2")
    reason = "`os.environ['N']` comes from the environment"
    assert (warning.code, warning.label) == ("AWF105", f"may run items at once: {reason}")
    assert (unresolved.code, unresolved.message) == (
        "AWF901",
        f"`concurrency` is not known: {reason}",
    )


def test_the_checked_code_is_never_run(tmp_path):
    trace = tmp_path / "trace"
    (tmp_path / "effects.py").write_text(f"open({str(trace)!r}, 'w').close()\nworkers = 2\n")
    assert [each.code for each in check(tmp_path, "from effects import workers")] == ["AWF101"]
    assert not trace.exists()


def test_a_script_needs_no_suffix(tmp_path):
    found = findings_of(tmp_path / "deploy", f"{HEADER}workers = 2\n{FLOW}")
    assert [each.message for each in found] == [FAULT]
