import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.engine.cli import flows
from tests.engine.cli.support import as_json, target, wfengine
from wfengine import Refused, Runner
from wfengine.cli.arguments import read_answers, read_json


def test_standard_output_holds_the_result_alone(tmp_path):
    done = wfengine(tmp_path, "run", target("echo"), "--input", '["é", NaN]', "--json")
    assert done.returncode == 0
    assert json.loads(done.stdout)["output"] == ["é", "NaN"]
    assert "from print" in done.stderr and "from a child" in done.stderr


def test_the_printed_command_answers_the_questions_from_any_folder(tmp_path):
    blocked = wfengine(tmp_path, "run", target("votes"), "--store", "my 'runs'")
    assert blocked.returncode == 3
    assert r"[bold]x[/nope] :smile: \x1b]0;title\x07" in blocked.stdout
    command = blocked.stdout[blocked.stdout.index("wfengine resume") :]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = subprocess.check_output(command, shell=True, cwd="/", env={**os.environ, "PATH": path})
    assert json.loads(output) == [{"ship": False, "remark": "it's $fine"}] * 2


def test_a_run_from_python_is_resumed_with_a_target(tmp_path):
    run = Runner(tmp_path / ".wfengine").run_sync(flows.votes)
    refused = wfengine(tmp_path, "resume", run.id[:4], "--json")
    assert refused.returncode == 2 and "--target" in json.loads(refused.stdout)["refused"]
    answer = f"--answer={run.pending[0].path}={{}}"
    blocked = wfengine(tmp_path, "resume", run.id[:4], "--target", target("votes"), answer)
    assert blocked.returncode == 3
    assert "rejected: ship: Field required" in blocked.stdout and "--target" in blocked.stdout


def test_a_crash_is_listed_shown_and_deleted(tmp_path):
    crashed = wfengine(tmp_path, "run", target("crash"))
    assert crashed.returncode == 1
    listed = wfengine(tmp_path, "list").stdout
    run_id, status, workflow, *_ = listed.split()
    assert (status, workflow) == ("crashed", "crash")
    shown = wfengine(tmp_path, "show", run_id[:3]).stdout
    assert "✗ broken  1 failed" in shown and "raise ValueError(HOSTILE)" in shown
    assert "\x1b" not in crashed.stdout + listed + shown
    (tmp_path / ".wfengine" / run_id / "events.jsonl").write_text("damaged\nlog\n")
    assert as_json(tmp_path, "delete", run_id[:3]) == {"id": run_id, "deleted": True}
    assert Runner(tmp_path / ".wfengine").runs() == []


@pytest.mark.parametrize(
    ("source", "given", "message"),
    [
        ("", "mine.py", "file.py:NAME"),
        ("", "other.py:flow", "no Python file other.py"),
        ("", "other.module:flow", "No module named 'other'"),
        ("", target("nope"), "its workflows: echo, crash"),
        ("", target("builder"), "call .commit()"),
        ("1 / 0", "mine.py:flow", 'mine.py", line 1'),
        ("def", "mine:flow", "SyntaxError"),
        ("import wfengine; wfengine.Workflow('w').commit()", "mine.py:flow", "AWF401"),
    ],
)
def test_a_bad_target_is_refused_in_the_users_terms(tmp_path, source, given, message):
    (tmp_path / "mine.py").write_text(source)
    refused = wfengine(tmp_path, "run", given)
    assert refused.returncode == 2 and message in refused.stderr
    assert "Traceback" not in refused.stderr and "targets.py" not in refused.stderr
    assert not (tmp_path / ".wfengine").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_input_files_as_people_save_them(tmp_path, encoding):
    file = tmp_path / "input.json"
    file.write_text('{\r\n"a": "é"}\r\n', encoding=encoding)
    assert read_json(f"@{file}", "the input") == {"a": "é"}


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        (["ask"], "PATH=JSON"),
        (["ask=yes"], "not JSON"),
        (["ask=@missing.json"], "cannot be read"),
        (["ask=1", "ask=2"], "answered twice"),
    ],
)
def test_bad_answers_are_refused(answers, message):
    with pytest.raises(Refused, match=message):
        read_answers(answers)


@pytest.mark.parametrize("is_package", [False, True])
def test_a_file_name_may_hold_dots(tmp_path, is_package):
    folder = tmp_path / "flows"
    folder.mkdir()
    (folder / "sibling.py").write_text("VALUE = 7")
    if is_package:
        (folder / "__init__.py").touch()
    (folder / "my.flow.py").write_text(
        f"from {'.' * is_package}sibling import VALUE\n"
        "from wfengine import Workflow\n"
        "flow = Workflow('f').map(lambda ctx: VALUE).commit()\n"
    )
    assert as_json(tmp_path, "run", "flows/my.flow.py:flow")["output"] == 7


def test_the_printed_command_counts_once_and_not_after_a_cancel(tmp_path):
    blocked = wfengine(tmp_path, "run", target("votes")).stdout
    command = shlex.split(blocked[blocked.index("wfengine resume") :].replace("\\\n", ""))[1:]
    assert wfengine(tmp_path, *command[:4]).returncode == 3
    again = wfengine(tmp_path, *command)
    assert again.returncode == 2 and "has its answer already" in again.stderr
    wfengine(tmp_path, "cancel", command[1])
    assert "withdrawn" in as_json(tmp_path, *command[:2], *command[4:])["refused"]


def test_json_stays_json_whatever_the_locale(tmp_path, monkeypatch):
    settings = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    done = wfengine(tmp_path, "run", target("echo"), "--input", '"é 😀"')
    assert json.loads(done.stdout) == "é 😀"
