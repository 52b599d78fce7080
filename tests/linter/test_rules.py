"""A rule's text is true, and its page says the same."""

import importlib
import pkgutil
import runpy

import pytest

import wflint.rules
from tests.linter.support import ROOT, findings_of
from wfengine import CommitError
from wflint.rule_pages import all_pages, program
from wflint.rules import all_rules

each_rule = pytest.mark.parametrize("rule", all_rules().values(), ids=lambda rule: rule.code)
REFUSED_BY_COMMIT = [rule for rule in all_rules().values() if "`commit()` refuses" in rule.what]


@pytest.fixture
def save(tmp_path):
    def save(text):
        path = tmp_path / "flow.py"
        path.write_text(program(text), encoding="utf-8")
        return path

    return save


def codes_for(rule, path):
    """Of the rules that are on by default, and of this one."""
    found = {finding.code for finding in findings_of(path)}
    return {code for code in found if code == rule.code or all_rules()[code].on_by_default}


@each_rule
def test_the_example_gives_exactly_its_code(rule, save):
    assert codes_for(rule, save(rule.example)) == {rule.code}


@each_rule
def test_the_alternative_is_clean_and_commits(rule, save):
    path = save(rule.instead)
    assert codes_for(rule, path) == set()
    is_of_another_framework = rule.seen_on or "langgraph" in rule.instead  # None is installed.
    names = {} if is_of_another_framework else runpy.run_path(path)
    if "Workflow" in names:
        assert names["flow"].nodes


@pytest.mark.parametrize("rule", REFUSED_BY_COMMIT, ids=lambda rule: rule.code)
def test_commit_refuses_the_example_in_the_same_words(rule, save):
    path = save(rule.example)
    with pytest.raises(CommitError) as refusal:
        runpy.run_path(path)
    assert {(each.code, each.message) for each in refusal.value.violations} == {
        (each.code, each.message) for each in findings_of(path)
    }


def test_each_module_holds_one_rule_named_after_it():
    modules = pkgutil.walk_packages(wflint.rules.__path__, "wflint.rules.")
    for name in (m.name for m in modules if not m.ispkg and ".queries." not in m.name):
        rule = importlib.import_module(name).RULE
        assert name.rpartition(".")[2] == rule.name.replace("-", "_")
        assert all_rules()[rule.code] is rule, "two rules share a code"


def test_the_pages_are_up_to_date():
    pages = {page.name: page.read_text("utf-8") for page in (ROOT / "docs/rules").iterdir()}
    assert pages == all_pages(), "run scripts/write_rule_pages.py"
