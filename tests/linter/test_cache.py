"""The cache and the workers change nothing but the time."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.linter.cases import FIXTURES, isolated_copy
from tests.linter.support import BAD_KEY, CLEAN, codes, run_module, write
from wflint import extraction
from wflint.findings import Location, Related
from wflint.session import cache, codec, indexing, workers

STEPS = """\
from keys import KEY
from wfengine import AgentStep

lead = AgentStep("lead", prompt="Go.", resumable=KEY)
"""
FILES = {"pyproject.toml": "", "steps.py": STEPS, "keys.py": 'KEY = "a/b"\n', "other.py": CLEAN}


@pytest.fixture
def folder(tmp_path_factory, monkeypatch):
    """An empty cache."""
    path = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("WFLINT_CACHE_DIR", str(path))
    return path


@pytest.fixture
def evaluated(monkeypatch):
    """The names of the files that this process evaluates."""
    names, real = [], extraction.facts_of

    def facts_of(program, path):
        names.append(os.path.basename(path))
        return real(program, path)

    monkeypatch.setattr(extraction, "facts_of", facts_of)
    return names


@pytest.fixture
def of_each_framework(project):
    for rule in ("asks-in-overlap", "swallowed-interrupt", "gate-erased", "pause-in-agent-tool"):
        for number, case in enumerate(sorted((FIXTURES / rule).glob("[!_]*"))[:2]):
            isolated_copy(case, project / f"{rule}-{number}")


def test_cold_warm_and_uncached_agree(of_each_framework, folder, wflint, evaluated):
    uncached = wflint("check", "--no-cache")
    assert uncached.status == 1
    assert not any(folder.iterdir())
    assert wflint("check") == uncached
    evaluated.clear()
    assert wflint("check") == uncached
    assert evaluated == []


@pytest.mark.parametrize("jobs", ["2", "3"])
def test_workers_agree_with_one_process(of_each_framework, wflint, monkeypatch, evaluated, jobs):
    alone = wflint("check", "--no-cache", "--jobs=1")
    evaluated.clear()
    monkeypatch.setattr(workers, "BYTES_TO_SUMMARISE", 0)
    monkeypatch.setattr(workers, "BYTES_TO_EVALUATE", 0)
    assert wflint("check", "--no-cache", "--jobs", jobs) == alone
    assert evaluated == []


def test_workers_that_are_not_forked_agree(project, check):
    write(project, {**FILES, "more.py": BAD_KEY})
    script = (
        "import multiprocessing; multiprocessing.set_start_method('spawn')\n"
        "from wflint.session import workers; workers.BYTES_TO_EVALUATE = 0\n"
        "from wflint.cli import main; main('check --format=concise --no-cache --jobs=2'.split())"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (check().out, "")


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(b"AWF201", b"AWF104").replace(b"a/b", b"a-b"),
        lambda content: os.urandom(len(content)),
    ],
    ids=["emptied", "cut short", "altered", "noise"],
)
def test_a_damaged_cache_changes_nothing(project, folder, wflint, damage):
    write(project, FILES)
    cold = wflint("check")
    entries = list(folder.iterdir())
    assert entries
    for entry in entries:
        entry.write_bytes(damage(entry.read_bytes()))
    assert wflint("check") == cold


def test_a_cache_that_cannot_be_written_changes_nothing(project, check, monkeypatch):
    write(project, FILES)
    monkeypatch.setenv("WFLINT_CACHE_DIR", str(project / "keys.py" / "cache"))
    assert check() == check("--no-cache")


def test_an_edit_that_keeps_size_and_time_is_seen(project, folder, check, evaluated):
    write(project, FILES)
    assert codes(check().out) == ["AWF201"]
    before = os.stat("keys.py")
    write(project, {"keys.py": 'KEY = "a-b"\n'})
    os.utime("keys.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    evaluated.clear()
    assert check() == (0, "", "")
    assert evaluated == ["steps.py"]


@pytest.mark.parametrize(
    "change",
    [
        lambda project: (project / "keys.py").unlink(),
        lambda project: write(project, {"keys/__init__.py": 'KEY = "ab"\n'}),
        lambda project: write(project, {"new.py": BAD_KEY}),
        lambda project: write(project, {"pyproject.toml": '[tool.wflint]\nexclude = ["steps.py"]'}),
        lambda project: write(project, {"pyproject.toml": '[tool.wflint]\nignore = ["AWF2"]'}),
        lambda project: write(project, {"steps.py": STEPS.replace("KEY)", "KEY)  # noqa")}),
    ],
    ids=["deleted", "shadowed", "added", "excluded", "ignored", "noqa"],
)
def test_other_changes_are_seen(project, folder, check, change):
    write(project, FILES)
    before = check()
    change(project)
    assert before != check() == check("--no-cache")


def test_the_index_is_built_again_only_if_an_edit_could_change_it(
    project, folder, check, monkeypatch
):
    built, real = [], indexing.build_index
    monkeypatch.setattr(indexing, "build_index", lambda *given: built.append(1) or real(*given))
    maker = "from wfengine import AgentStep\ndef make(key):\n    return {}\n"
    step = "AgentStep('a', prompt='Go.', resumable=key)"
    write(project, {"main.py": "from steps import make\nmake('a/b')\n"})
    for returned, found, builds in [
        ("key", [], 1),
        (step, ["AWF201"], 2),
        (step.replace("Go.", "Stop."), ["AWF201"], 2),
        ("key", [], 3),
    ]:
        write(project, {"steps.py": maker.format(returned)})
        assert (codes(check().out), len(built)) == (found, builds)


def test_a_change_outside_the_project_is_seen(project, folder, check):
    write(project, {"app/steps.py": STEPS, "a/keys.py": "KEY = 'a'", "b/keys.py": "KEY = 'a/b'"})
    for files, found in [
        ({"app/pyproject.toml": '[tool.wflint]\nsrc = ["../a"]'}, []),
        ({"app/pyproject.toml": '[tool.wflint]\nsrc = ["../b"]'}, ["AWF201"]),
        ({"b/keys.py": "KEY = 'b'"}, []),
    ]:
        write(project, files)
        assert codes(check("app").out) == found


def test_two_checks_at_once_agree_and_a_third_imports_no_parser(project, folder, check):
    write(project, {**FILES, "keys.py": 'KEY = "ab"\n', "bad.py": BAD_KEY})
    command = [sys.executable, "-m", "wflint", "check", "--format=concise"]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    uncached = check("--no-cache").out
    assert [each.communicate()[0] for each in running] == [uncached] * 2
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    warm = run_module(*command[2:], env=environment)
    assert warm.stdout == uncached
    assert {"libcst", "wflint.evaluate", "wflint.rules", "pickle"}.isdisjoint(warm.stderr.split())


def test_the_cache_is_bounded_and_deletes_only_its_own_files(project, folder, check, monkeypatch):
    monkeypatch.setattr(cache, "MAX_FILES", 4)
    write(folder, {"notes.txt": "mine"})
    for n in range(4):
        write(project, {f"app_{n}/flow.py": BAD_KEY})
        assert codes(check(f"app_{n}").out) == ["AWF201"]
    assert len(list(folder.iterdir())) == 5
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    write(project, {"flow.py": BAD_KEY})
    assert codes(check("flow.py").out) == ["AWF201"]
    assert os.listdir(folder) == ["notes.txt"]


def test_plain_data_comes_back_with_its_types(tmp_path):
    at = Location(Path("/caf\udce9.py"), 1, 2, 3, 4)
    value = (1, True, 1.0, "1", b"1", None, frozenset({(1,)}), (True,), Related(at, ""), tuple(at))
    stored = cache.Cache(str(tmp_path))
    stored.store("value", codec.encode(value))
    assert repr(codec.decode(stored.load("value"))) == repr(value)


def test_nothing_else_is_stored_or_made():
    with pytest.raises(TypeError, match="list is not plain data"):
        codec.encode(([],))
    with pytest.raises(TypeError, match="not one of the linter's"):
        codec.decode([["os:stat_result"]])
