"""From a rule's sightings to findings, and what silences one that has moved."""

from pathlib import Path

import pytest

from tests.linter.support import CLEAN, write
from wflint.facts import Condition, Where
from wflint.findings import Location
from wflint.rules import Fault, all_rules
from wflint.session.merging import Sighting, merge

RULE = all_rules()["AWF201"]._replace(blames_caller=True)
MOVED = RULE._replace(blames_caller=False)
FORMATS = {
    "full": "warning[AWF201]",
    "json": '"severity": "warning"',
    "sarif": '"ruleId": "AWF201",\n          "level": "warning"',
    "github": "::warning ",
    "gitlab": '"severity": "minor"',
}


def at(name, line=1):
    return Location(Path(name).absolute(), line, 1, line, 2)


def seen_from(origin, *callers, **fields):
    """A fault in lib.py."""
    condition = fields.pop("condition", None)
    where = Where(at("lib.py"), tuple(map(at, callers)), Path(origin).absolute(), condition)
    return Fault("wrong", where, **fields)


def merged(rule, *faults, excluded=()):
    sightings = [Sighting(rule, fault) for fault in faults]
    found = merge(sightings, lambda p: p.name not in excluded, lambda p: p.name in excluded)
    return [(finding.location.path.name, finding.message) for finding in found]


@pytest.fixture
def report(project, monkeypatch):
    """Makes a rule of the real pipeline give these faults."""
    write(project, dict.fromkeys(["lib.py", "a.py", "b.py"], CLEAN))

    def report(rule, *faults):
        monkeypatch.setitem(all_rules(), rule.code, rule._replace(check=lambda facts: faults))

    return report


def test_a_fault_is_reported_by_the_nearest_file_that_shows_it():
    far, near, own = (
        seen_from("b.py", "b.py", "a.py"),
        seen_from("a.py", "a.py"),
        seen_from("lib.py"),
    )
    assert merged(RULE, far) == [("b.py", "wrong")]
    assert merged(RULE, far, near) == [("a.py", "wrong")]
    assert merged(RULE, far, near, own) == [("lib.py", "wrong")]
    assert merged(RULE, far, near, own, excluded=["lib.py"]) == []


def test_a_fault_that_is_not_the_callers_is_reported_once_where_it_is_unless_that_is_excluded():
    faults = seen_from("a.py", "a.py"), seen_from("b.py", "b.py")
    assert merged(MOVED, *faults) == [("lib.py", "wrong")]
    assert merged(MOVED, *faults, excluded=["lib.py"]) == [("a.py", "wrong"), ("b.py", "wrong")]


def test_a_condition_is_named_only_if_the_fault_needs_it():
    yes = seen_from("lib.py", condition=Condition("it is on", "it is off", at("lib.py", 2)))
    no = seen_from("lib.py", condition=Condition("it is off", "it is on", at("lib.py", 2)))
    assert merged(RULE, yes) == [("lib.py", "wrong (when it is on)")]
    assert merged(RULE, yes, no) == merged(RULE, yes, seen_from("lib.py")) == [("lib.py", "wrong")]


@pytest.mark.parametrize(
    ("files", "is_reported"),
    [
        ({}, True),
        ({"lib.py": "# flake8: noqa\n"}, False),
        ({"a.py": CLEAN.replace("\n", "  # noqa: AWF201\n")}, True),
        (dict.fromkeys(["a.py", "b.py"], CLEAN.replace("\n", "  # noqa: AWF201\n")), False),
        ({"pyproject.toml": '[tool.wflint.per-file-ignores]\n"[ab].py" = ["AWF2"]'}, False),
        (
            {"pyproject.toml": '[tool.wflint]\nexclude = ["old.py"]', "a.py": "# flake8: noqa"},
            False,
        ),
    ],
)
def test_a_moved_finding_stays_silent_if_it_was_on_every_way_in(
    project, check, report, files, is_reported
):
    report(MOVED, seen_from("a.py", "a.py"), seen_from("b.py", "b.py", formerly=(at("old.py"),)))
    write(project, files)
    assert check("--no-cache").out == "lib.py:1:1: AWF201 wrong\n" * is_reported


@pytest.mark.parametrize(("name", "mark"), FORMATS.items())
def test_a_guess_is_a_warning_in_every_format(wflint, report, name, mark):
    report(RULE, seen_from("lib.py", is_guess=True))
    assert mark in wflint("check", "--no-cache", "--format", name).out
