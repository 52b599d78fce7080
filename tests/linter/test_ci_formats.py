import json
import re
from urllib.parse import unquote

import pytest

from tests.linter.support import BAD_KEY, CLEAN, write
from wflint.findings import Finding, Location
from wflint.report import Report, render

FLOW = """\
from steps import chat
from wfengine import Workflow

flow = Workflow("😀").parallel([chat]).commit()
"""
STEPS = """\
from wfengine import AgentStep

chat = AgentStep({!r}, prompt="Go.", output=dict, asks=True)
"""
AWKWARD = 'a"%0A::error::\nb'


@pytest.fixture
def formatted(project, wflint):
    def run(format_name, name="chat", file="flow.py"):
        write(project, {file: FLOW, "steps.py": STEPS.format(name)})
        outcome = wflint("check", "--select=AWF101", f"--format={format_name}")
        assert outcome.status == 1
        return outcome.out

    return run


def annotation(line):
    """A workflow command, read as GitHub's runner reads it."""
    level, properties, message = re.fullmatch(r"::(\w+) (.*?)::(.*)", line).groups()
    pairs = (each.split("=", 1) for each in properties.split(","))
    return level, {name: unquote(value) for name, value in pairs}, unquote(message)


def test_sarif_gives_both_ends_and_the_rule(formatted):
    (run,) = json.loads(formatted("sarif", file="my flow#1.py"))["runs"]
    (result,) = run["results"]
    assert (result["ruleId"], result["level"]) == ("AWF101", "error")
    assert run["columnKind"] == "unicodeCodePoints"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20flow%231.py"},
        "region": {"startLine": 4, "startColumn": 22, "endLine": 4, "endColumn": 30},
    }
    (related,) = result["relatedLocations"]
    assert related["physicalLocation"]["artifactLocation"] == {"uri": "steps.py"}
    assert related["message"] == {"text": "no conversation to resume an answer into"}
    link = f"[{related['message']['text']}]({related['id']})"
    assert result["message"]["text"].splitlines()[1:] == [link]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert "concurrency=1" in rules["AWF101"]["help"]["text"]


@pytest.mark.parametrize(
    ("name", "shown"),
    [(AWKWARD, r'a"%0A::error::\nb'), (r"\[a](1) {0}", r"\\\[a\](1) {{0}}")],
)
def test_a_name_stays_text_in_sarif(formatted, name, shown):
    (result,) = json.loads(formatted("sarif", name))["runs"][0]["results"]
    assert result["message"]["text"].startswith(f'step "{shown}" asks')


def test_a_name_and_a_file_stay_text_in_an_annotation(formatted):
    (line,) = formatted("github", AWKWARD, "a,line=9%2C.py").splitlines()
    level, properties, message = annotation(line)
    assert level == "error"
    assert properties == {
        "title": "AWF101 asks-in-overlap",
        "file": "a,line=9%2C.py",
        "line": "4",
        "endLine": "4",
        "col": "22",
        "endColumn": "30",
    }
    first, related, *_ = message.splitlines()
    assert r'step "a"%0A::error::\nb" asks' in first
    assert related.startswith("steps.py:3:")


def test_an_annotation_over_several_lines_has_no_columns(project):
    at = Location(project / "a::b.py", 1, 5, 3, 2)
    finding = Finding(at, "AWF105", "it may", severity="warning")
    output = render("github", Report([finding], 1, lambda path: []))
    level, properties, _ = annotation(output.rstrip())
    assert level == "warning"
    assert properties == {
        "title": "AWF105 may-overlap",
        "file": "a::b.py",
        "line": "1",
        "endLine": "3",
    }


def test_a_name_stays_text_for_gitlab(formatted):
    (entry,) = json.loads(formatted("gitlab", AWKWARD))
    assert entry["description"].startswith(r'AWF101: step "a"%0A::error::\nb" asks')
    assert (entry["check_name"], entry["severity"]) == ("AWF101", "major")
    assert entry["location"] == {"path": "flow.py", "lines": {"begin": 4, "end": 4}}


def test_fingerprints_differ_and_outlive_a_move(project, wflint):
    def fingerprints(source):
        write(project, {"a.py": source, "b.py": source})
        return [each["fingerprint"] for each in json.loads(wflint("check", "--format=gitlab").out)]

    before = fingerprints(BAD_KEY * 2)
    assert len(set(before)) == 4
    assert fingerprints("\n\n" + BAD_KEY * 2) == before


@pytest.mark.parametrize(
    ("format_name", "variable"),
    [("sarif", "GITHUB_WORKSPACE"), ("github", "GITHUB_WORKSPACE"), ("gitlab", "CI_PROJECT_DIR")],
)
def test_paths_start_at_the_checkout(project, wflint, monkeypatch, format_name, variable):
    write(project, {"service/a.py": BAD_KEY})
    monkeypatch.chdir(project / "service")
    monkeypatch.setenv(variable, str(project))
    assert re.search(r'["=]service/a\.py', wflint("check", f"--format={format_name}").out)


def test_a_clean_run_is_an_empty_report(project, wflint):
    write(project, {"a.py": CLEAN})
    assert json.loads(wflint("check", "--format=sarif").out)["runs"][0]["results"] == []
    assert wflint("check", "--format=gitlab") == (0, "[]\n", "")
    assert wflint("check", "--format=github") == (0, "", "")
