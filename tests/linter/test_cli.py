import json
import os
import pty
import subprocess
import sys

import pytest

from tests.linter.support import BAD_KEY, CLEAN, ROOT, codes, run_module, write
from wflint import __version__, extraction
from wflint.facts.unknowns import UnreadableFile
from wflint.rules import all_rules
from wflint.session import indexing

COMMAND = [sys.executable, "-m", "wflint"]


def test_exit_status(project, wflint):
    write(project, {"good.py": CLEAN, "bad.py": BAD_KEY})
    assert wflint("check", "good.py") == (0, "Checked 1 file: no findings.\n", "")
    assert json.loads(wflint("check", "good.py", "--format", "json").out) == []
    assert wflint("check").status == 1
    assert wflint("check", "--exit-zero") == (0, wflint("check").out, "")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("check missing.py", "missing.py: No such file"),
        ("check --select AWF999", 'unknown rule code "AWF999"'),
        ("check --select ,", "at least one rule code"),
        ("check --format xml", "invalid choice"),
        ("check --jobs 0", "a number from 1"),
        ("check . -", "either stdin or paths"),
        ("check \x1b[2J", r"\x1b[2J: No such file"),
        ("rule AWF999", 'unknown rule "AWF999"'),
        ("rule ask-in-overlap", 'did you mean "asks-in-overlap"?'),
        ("", "required: COMMAND"),
    ],
)
def test_a_usage_error_is_one_line(project, wflint, arguments, complaint):
    status, out, err = wflint(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert complaint in err


def test_a_broken_file_does_not_hide_the_others(project, check):
    write(project, {"a.py": CLEAN + "def (:\n", "b.py": BAD_KEY})
    assert codes(check().out) == ["AWF001", "AWF201"]


def fail_on(monkeypatch, name, error):
    real = extraction.facts_of

    def facts_of(program, path):
        if os.path.basename(path) == name:
            raise error
        return real(program, path)

    monkeypatch.setattr(extraction, "facts_of", facts_of)


def test_an_internal_error_names_the_file_and_spares_the_others(project, check, monkeypatch):
    write(project, {"a.py": CLEAN, "b.py": BAD_KEY})
    fail_on(monkeypatch, "a.py", KeyError("x"))
    status, out, err = check("--exit-zero")
    assert (status, codes(out)) == (2, ["AWF201"])
    assert err == "wflint: error: a.py: internal error: KeyError('x')\n"


def test_a_rule_that_fails_on_one_file_still_checks_the_others(project, check, monkeypatch):
    def failing(facts):
        for file in facts.of(UnreadableFile):
            if file.where.at.path.name == "a.py":
                raise KeyError("x")
        yield from rule.check(facts)

    rule = all_rules()["AWF001"]
    monkeypatch.setitem(all_rules(), "AWF001", rule._replace(check=failing))
    write(project, {"a.py": CLEAN + "def (:\n", "b.py": CLEAN + "def (:\n", "c.py": BAD_KEY})
    status, out, err = check()
    assert (status, codes(out)) == (2, ["AWF001", "AWF201"])
    assert err == "wflint: error: a.py: internal error: KeyError('x')\n"


def test_an_internal_error_in_one_projects_index_spares_the_others(project, check, monkeypatch):
    def build_index(paths, *rest):
        return real(paths, *rest) if str(project / "b/flow.py") in paths else {}["x"]

    real = indexing.build_index
    monkeypatch.setattr(indexing, "build_index", build_index)
    write(project, {"a/flow.py": BAD_KEY, "b/flow.py": BAD_KEY})
    status, out, err = check()
    assert (status, codes(out)) == (2, ["AWF201"])
    assert err == "wflint: error: a: internal error: KeyError('x')\n"


def test_ctrl_c_is_quiet(project, check, monkeypatch):
    write(project, {"a.py": CLEAN})
    fail_on(monkeypatch, "a.py", KeyboardInterrupt())
    assert check() == (130, "", "")


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "rule"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_ascii_terminal_gets_escapes(project):
    write(project, {"審査.py": BAD_KEY})
    done = run_module("wflint", "check", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (1, "")
    assert r"\u5be9\u67fb.py:3" in done.stdout


def test_stdin_stands_in_for_the_named_file(project):
    write(project, {"pkg/flow.py": "# flake8: noqa\n", "pkg/keys.py": 'KEY = "a/b"\n'})
    source = "from keys import KEY\n" + BAD_KEY.replace('"a/b"', "KEY")
    done = run_module("wflint", "check", "-", "--stdin-filename", "pkg/flow.py", input=source)
    assert "--> pkg/flow.py:4:" in done.stdout
    assert "resumable=KEY" in done.stdout


@pytest.mark.parametrize(
    ("on_terminal", "no_color", "coloured"),
    [(True, "", True), (True, "1", False), (False, "", False)],
)
def test_colour(project, wflint, monkeypatch, on_terminal, no_color, coloured):
    write(project, {"a.py": BAD_KEY})
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    reader, writer = pty.openpty() if on_terminal else os.pipe()
    with open(reader, "rb", buffering=0) as screen, open(writer, "w") as stdout:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stdout)
            assert wflint("check").status == 1
        assert (b"\x1b[" in screen.read(4096)) == coloured


def test_rule_lists_the_rules_and_prints_their_pages(wflint):
    assert [line.split()[0] for line in wflint("rule").out.splitlines()] == list(all_rules())
    page = (ROOT / "docs/rules/asks-in-overlap.md").read_text("utf-8")
    assert wflint("rule", "awf101") == wflint("rule", "asks-in-overlap") == (0, page, "")


def test_version():
    assert run_module("wflint", "--version").stdout == f"wflint {__version__}\n"


def test_a_tree_without_workflows_loads_nothing_heavy(project):
    write(project, {"a.py": "import json\n", ".gitignore": "*.py[cod]\nbuild/\n"})
    write(project, {"pyproject.toml": '[project]\nname = "app"\n'})
    done = run_module("wflint", "check", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "wflint.session" in loaded
    assert loaded.isdisjoint({"libcst", "pydantic", "pathspec", "tomli", "flake8", "json"})
