"""Baselines, --add-noqa, --statistics, --fail-on and unused comments."""

import json
import sys
import textwrap

import pytest

from tests.linter.support import BAD_KEY, CLEAN, TWO_FAULTS, UNRESOLVED, codes, run_module, write
from wflint.cli import progress
from wflint.rewriting import Change, rewrite

SETTING = '[tool.wflint]\nbaseline = "known.json"\n'
IMPORT = "from langgraph.types import interrupt\n"
NODE = """

def {}(state):
    try:
        return {{"answer": interrupt("Ship it?")}}
    except Exception:
        return {{}}
"""
APPROVE, CLOSE = NODE.format("approve"), NODE.format("close")
MENDED = APPROVE.replace("Exception", "KeyError")


def entries(project):
    return [row[:3] for row in json.loads((project / "known.json").read_text())["findings"]]


@pytest.fixture
def adopted(project, check):
    write(project, {"pyproject.toml": SETTING, "graph.py": IMPORT + APPROVE, "flow.py": BAD_KEY})
    assert check("--write-baseline", "known.json") == (0, "Wrote 2 findings to known.json.\n", "")
    return project


def test_a_baseline_outlives_moved_lines_and_reformatting(adopted, check):
    moved = BAD_KEY.replace('"', "'").replace("(", "(\n    ").replace(")", ",\n)")
    write(adopted, {"graph.py": f"# Moved.\n\n{IMPORT}\nLIMIT = 3\n{APPROVE}", "flow.py": moved})
    assert check() == (0, "", "")


def test_it_outlives_an_edit_of_the_statement_in_its_function(adopted, check):
    write(adopted, {"graph.py": IMPORT + APPROVE.replace("Exception", "BaseException as error")})
    assert check() == (0, "", "")


def test_a_second_fault_of_the_kind_fails_at_its_own_line(adopted, check):
    write(adopted, {"graph.py": IMPORT + CLOSE + APPROVE})
    status, out, _ = check()
    assert (status, out.split()[:2], codes(out)) == (1, ["graph.py:7:5:", "AWF501"], ["AWF501"])


def test_a_mended_fault_does_not_pay_for_a_new_one(adopted, check):
    write(adopted, {"graph.py": IMPORT + MENDED + CLOSE, "other.py": IMPORT + APPROVE})
    write(adopted, {"flow.py": BAD_KEY.replace("lead", "other")})
    assert codes(check().out) == ["AWF201", "AWF501", "AWF501"]


@pytest.mark.parametrize(
    ("files", "entry"),
    [
        ({"graph.py": IMPORT + CLOSE}, ["graph.py", "AWF501", "close"]),
        ({"graph.py": "", "nodes.py": IMPORT + APPROVE}, ["nodes.py", "AWF501", "approve"]),
    ],
)
def test_it_follows_a_renamed_file_and_a_renamed_or_moved_function(adopted, check, files, entry):
    write(adopted, files)
    (adopted / "flow.py").rename(adopted / "first.py")
    assert check() == (0, "", "")
    check("--write-baseline", "known.json")
    assert entries(adopted) == [["first.py", "AWF201", ""], entry]


@pytest.mark.parametrize("newer", ["type Id = int\n", 'name = f"{ {"a": 1}["a"] }"\n'])
def test_it_holds_in_a_file_whose_syntax_is_newer_than_the_python(adopted, check, newer):
    write(adopted, {"graph.py": IMPORT + newer + APPROVE})
    assert check() == (0, "", "")
    write(adopted, {"graph.py": IMPORT + newer + APPROVE + CLOSE})
    assert codes(check().out) == ["AWF501"]
    check("--write-baseline", "known.json")
    write(adopted, {"graph.py": IMPORT + APPROVE + CLOSE})
    assert check() == (0, "", "")


def test_a_syntax_error_does_not_count_as_mending_a_file(adopted, check):
    write(adopted, {"graph.py": IMPORT + APPROVE + "(\n"})
    assert check().err == ""
    check("--write-baseline", "known.json")
    assert ["graph.py", "AWF501", "approve"] in entries(adopted)


def test_each_pyproject_that_must_name_it_is_told(adopted, check):
    write(adopted, {"api/pyproject.toml": "", "api/graph.py": IMPORT + CLOSE})
    advice = check("--write-baseline", "known.json").out.splitlines()[1:]
    assert advice == [
        'To use it, add baseline = "../known.json" under [tool.wflint] in api/pyproject.toml.'
    ]
    assert (codes(check().out), check().err) == (["AWF501"], "")
    write(adopted, {"api/pyproject.toml": SETTING.replace("known", "../known")})
    assert check() == (0, "", "")


def test_the_summary_counts_what_it_leaves_out(adopted, wflint):
    assert wflint("check", "graph.py").out.endswith("no findings, besides 1 in the baseline.\n")


def test_a_merge_conflict_in_it_is_named(adopted, check):
    file = adopted / "known.json"
    file.write_text(file.read_text().replace('  ["graph', '<<<<<<< HEAD\n  ["graph'))
    assert "it has a merge conflict" in check().err


def test_stale_entries_are_mentioned_only_for_checked_or_deleted_files(adopted, check):
    write(adopted, {"flow.py": CLEAN})
    assert check("graph.py") == check("--select=AWF1", "graph.py") == (0, "", "")
    status, _, err = check()
    assert (status, "1 finding that the code no longer has (AWF201 in flow.py)" in err) == (0, True)
    (adopted / "flow.py").unlink()
    assert "AWF201 in flow.py" in check("graph.py").err


def test_writing_again_keeps_other_files_and_drops_what_is_mended(adopted, check):
    write(adopted, {"graph.py": IMPORT + MENDED + CLOSE})
    check("--write-baseline", "known.json", "graph.py")
    assert entries(adopted) == [["flow.py", "AWF201", ""], ["graph.py", "AWF501", "close"]]


def test_flake8_honours_it_from_another_folder(adopted):
    write(adopted, {"docs/empty.txt": "", "graph.py": IMPORT + APPROVE + CLOSE})
    done = run_module("flake8", "--isolated", "--select=AWF", "..", cwd=adopted / "docs")
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [
        ["../graph.py:14:5:", "AWF501"]
    ]


def test_it_is_read_as_editors_save_it(adopted, check):
    file = adopted / "known.json"
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert check() == (0, "", "")


@pytest.mark.parametrize("content", ["<<<<<<< HEAD\n", "[]", '{"version": 2, "findings": []}'])
def test_what_is_no_baseline_is_neither_used_nor_overwritten(adopted, check, content):
    write(adopted, {"known.json": content})
    for outcome in (check(), check("--write-baseline", "known.json")):
        assert (outcome.status, "known.json is not a baseline" in outcome.err) == (2, True)
    assert (adopted / "known.json").read_text() == content


def test_a_missing_baseline_is_an_error(project, check):
    write(project, {"flow.py": CLEAN})
    status, _, err = check("--baseline", "absent.json")
    assert (status, "--write-baseline makes one" in err) == (2, True)


@pytest.mark.parametrize(
    ("start", "encoding", "end"),
    [("", "utf-8", "\r"), ("", "utf-8-sig", "\r\n"), ("# coding: latin-1\n", "latin-1", "\n")],
)
def test_add_noqa_changes_nothing_else(project, check, start, encoding, end):
    def saved(first, second):
        text = start + TWO_FAULTS.replace('"a/b")', f'"a/b"){first}').rstrip() + second
        return text.replace("\n", end).encode(encoding)

    write(project, {"flow.py": saved("  # café", "  # noqa: E501")})
    assert check("--add-noqa") == (0, "Silenced 2 findings with # noqa.\n", "")
    marked = saved("  # café  # noqa: AWF201", "  # noqa: E501, AWF104")
    assert (project / "flow.py").read_bytes() == marked
    assert check("--extend-select=AWF904") == (0, "", "")


@pytest.mark.parametrize(
    ("split", "layout", "encoding"),
    [
        (
            lambda text: text.splitlines(keepends=True),
            {"indent": 1, "ensure_ascii": False},
            "utf-8",
        ),
        (lambda text: text.replace("\n", "\r\n"), {"separators": (",", ":")}, "utf-8-sig"),
        (lambda text: textwrap.indent(text, "  "), {"indent": "\t"}, "utf-16"),
    ],
)
def test_add_noqa_changes_nothing_else_in_a_notebook(project, check, split, layout, encoding):
    def saved(first, second):
        code = TWO_FAULTS.replace('"a/b")', f'"a/b"){first}').rstrip() + second
        sources = [("markdown", TWO_FAULTS), ("code", "%pip install wflint"), ("code", code)]
        cells = [{"cell_type": kind, "source": split(text)} for kind, text in sources]
        return json.dumps({"cells": cells}, **layout).encode(encoding)

    write(project, {"demo.ipynb": saved("  # café", "  # noqa: E501")})
    assert check("--add-noqa") == (0, "Silenced 2 findings with # noqa.\n", "")
    marked = saved("  # café  # noqa: AWF201", "  # noqa: E501, AWF104")
    assert (project / "demo.ipynb").read_bytes() == marked
    assert check() == (0, "", "")


def test_a_file_that_was_edited_since_its_check_is_not_rewritten(project):
    write(project, {"flow.py": "new = 0\nold = 1\n"})
    assert not rewrite(project / "flow.py", [Change(1, "", "  # noqa")], ["old = 1  # noqa"])
    assert (project / "flow.py").read_text() == "new = 0\nold = 1\n"


def test_add_noqa_leaves_a_broken_file_to_be_reported(project, check):
    write(project, {"flow.py": BAD_KEY + "(\n"})
    status, out, _ = check("--add-noqa")
    assert (status, "AWF001" in out) == (1, True)
    assert (project / "flow.py").read_text() == BAD_KEY + "(\n"


def test_only_our_unused_codes_are_reported_whatever_is_selected(project, check):
    write(project, {"flow.py": BAD_KEY.rstrip() + "  # noqa: E501, AWF201,AWF104\n"})
    assert check().out == ""
    assert check("--select=AWF904").out == (
        "flow.py:3:76: AWF904 this comment silences no AWF104 finding\n"
    )


def test_statistics_put_the_most_frequent_first(project, check):
    write(project, {"a.py": TWO_FAULTS, "b.py": BAD_KEY})
    status, out, _ = check("--statistics")
    assert (status, out) == (1, "2\tAWF201\tinvalid-resume-key\n1\tAWF104\tasks-without-output\n")
    first, _ = json.loads(check("--statistics", "--format=json").out)
    assert first == {"code": "AWF201", "name": "invalid-resume-key", "count": 2}


def test_fail_on_error_shows_a_warning_and_passes(project, check):
    settings = '[tool.wflint]\nfail-on = "error"\nextend-select = ["AWF901"]\n'
    write(project, {"pyproject.toml": settings, "flow.py": UNRESOLVED})
    assert (check().status, codes(check().out)) == (0, ["AWF901"])
    assert check("--fail-on=warning").status == 1
    write(project, {"other.py": BAD_KEY})
    assert check().status == 1


def test_github_gets_errors_first_and_every_finding_in_the_summary(project, wflint, monkeypatch):
    write(project, {"a.py": UNRESOLVED, "b.py": BAD_KEY.replace("a/b", "a/`|<img>")})
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project / "summary.md"))
    out = wflint("check", "--format=github", "--extend-select=AWF901").out
    assert [line.split()[0] for line in out.splitlines()] == ["::error", "::warning"]
    error, warning = (project / "summary.md").read_text().splitlines()[-2:]
    assert error.startswith("| error | AWF201 | `b.py:3:") and "a/`\\|<img>" in error
    assert error.endswith(" `` |") and warning.startswith("| warning | AWF901 |")


def test_a_long_check_shows_progress_on_a_terminal_and_clears_it(project, check, monkeypatch):
    write(project, {"flow.py": CLEAN})
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    assert check("--no-cache").err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert check("--no-cache").err.endswith("Checking 1 of 1 files\r\x1b[K")
