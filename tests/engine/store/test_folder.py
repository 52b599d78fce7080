import contextlib
import errno
import os
import runpy
import shutil
import stat
from pathlib import Path

import pytest

from tests.engine.steps import YES, ask, chain, double, pending, where
from wfengine import Refused, Runner, Step, Workflow

FLOW = chain(double, ask)
STORED_RUNS = Path(__file__).parents[3] / "fixtures" / "stored-runs"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def log(runner, store):
    return store / runner.run_sync(FLOW, 1).id / "events.jsonl"


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data + b'{"n":6,"event":"fini',
        lambda data: data + b"\0" * 50,
        lambda data: data[:-1],
        lambda data: data[:-9],
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n",
    ],
    ids=["torn", "zeros", "no newline", "cut short", "saved by an editor"],
)
def test_a_torn_last_line_is_dropped(runner, log, change):
    log.write_bytes(change(log.read_bytes()))
    assert runner.resume_sync(FLOW, log.parent.name, {"ask": YES}).status == "completed"
    assert runner.get(log.parent.name).output == {"ship": True, "note": ""}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"started"', b'"started', "line 2.*not JSON"),
        (b'"started"', b'"\xff"', "line 2.*not JSON"),
        (b'"n":3', b'"n":4', "line 3.*lost or repeated"),
        (b'"finished"', b'"finessed"', "line 3.*checksum"),
        (b'"format":2', b'"format":3', "line 1.*newer"),
    ],
)
def test_damage_is_refused_by_line_and_nothing_is_rewritten(runner, store, log, old, new, message):
    log.write_bytes(log.read_bytes().replace(old, new))
    before = contents(store)
    with pytest.raises(Refused, match=message):
        runner.resume_sync(FLOW, log.parent.name, {"ask": YES})
    assert contents(store) == before
    assert [run.error.code for run in runner.runs()] == ["store.unreadable"]


def variant(name="f", items=(1, 2), holds=True, rounds=2, returns=int, first="s", input=None):
    def make() -> returns:
        return 1

    return (
        Workflow(name, input=input)
        .then(Step(first, make))
        .foreach(double, items=list(items), name="rows")
        .branch([(lambda ctx: holds, where)], name="if")
        .do_while(where, lambda ctx: ctx.iteration < rounds, name="loop")
        .then(ask)
        .commit()
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "g"}, "a run of .f."),
        ({"items": (2, 1)}, "rows.*decided on 2 items"),
        ({"holds": False}, "if.*now decides on no arm"),
        ({"rounds": 1}, "loop#1.*now decides to stop"),
        ({"returns": list[str]}, "output of .s. no longer fits"),
        ({"first": "t"}, "no longer leads to .s."),
        ({"input": int}, "input no longer fits"),
    ],
)
def test_a_changed_workflow_is_refused_with_nothing_changed(runner, store, change, message):
    run = runner.run_sync(variant())
    before = contents(store)
    with pytest.raises(Refused, match=message):
        runner.resume_sync(variant(**change), run.id, {"ask": YES})
    assert contents(store) == before
    assert runner.resume_sync(variant(), run.id, {"ask": YES}).status == "completed"


def test_no_id_reaches_outside_the_store(log, tmp_path):
    other = Runner(tmp_path / "other")
    other.run_sync(FLOW, 1)
    before = contents(tmp_path)
    for run_id in (f"../store/{log.parent.name}", str(log.parent), "..", ".", "", "*", "\0", None):
        for method in (other.get, other.cancel, other.delete):
            with pytest.raises(Refused, match="there is no run"):
                method(run_id)
    assert contents(tmp_path) == before


def test_a_prefix_must_be_unique(runner, store, log):
    for name in ("abc000000000", "abc100000000"):
        shutil.copytree(log.parent, store / name)
    assert runner.get("abc10000").status == "blocked"
    with pytest.raises(Refused, match="could be any of"):
        runner.get("abc")


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX")
def test_files_are_private_and_hold_no_deps_or_names(store):
    flow = chain(Step("..", lambda ctx: Runner(store).cancel(ctx.run_id).id), where, name="..")
    Runner(store, deps="hunter2").run_sync(flow)
    assert {path.name for path in contents(store.parent)} <= {"events.jsonl", "lock", "cancel"}
    assert {path.stat().st_mode & 0o077 for path in (store, *store.rglob("*"))} == {0}
    assert b"hunter2" not in b"".join(contents(store).values())


@pytest.mark.parametrize("slow_seconds", [0, 60], ids=["slow disk", "quick disk"])
def test_results_are_synced_in_groups_before_they_are_used(store, monkeypatch, slow_seconds):
    finished, syncs, fsync = [], [set()], os.fsync

    def watched_fsync(descriptor):
        written = set(finished)
        fsync(descriptor)
        syncs.append(written)

    async def first():
        pass

    async def second(ctx):
        assert ctx.path.replace("second", "first") in syncs[-1]

    monkeypatch.setattr(os, "fsync", watched_fsync)
    monkeypatch.setattr("wfengine.store.log._SLOW_SYNC_SECONDS", slow_seconds)
    runner = Runner(store, on_event=lambda e: e.kind == "finished" and finished.append(e.path))
    body = chain(Step("first", first), Step("second", second))
    run = runner.run_sync(Workflow("f").foreach(body, concurrency=50).commit(), [0] * 200)
    assert run.status == "completed"
    assert len(syncs) < 40


def test_the_stored_run_of_format_1_resumes(store):
    shutil.copytree(STORED_RUNS / "format-1", store)
    flow, events = runpy.run_path(str(store / "flow.py"))["flow"], []
    runner = Runner(store, on_event=events.append)
    [run] = runner.runs()
    assert pending(run) == ["checks@1/check"]
    run = runner.resume_sync(flow, run.id, {"checks@1/check": {"keep": False}})
    assert run.output == {"kept": ["tea"], "total": {"add": 7}, "doubled": 28}
    assert [each.path for each in events if each.kind == "started"] == ["report"]


def test_no_flipped_bit_goes_unnoticed(runner, log):
    run_id = runner.cancel(log.parent.name).id
    sound = log.read_bytes()
    for index, byte in enumerate(sound):
        for bit in range(8) if index > len(sound) - 20 else [index % 8]:
            log.write_bytes(sound[:index] + bytes([byte ^ 1 << bit]) + sound[index + 1 :])
            with pytest.raises(Refused, match="line"):
                runner.get(run_id)


@pytest.mark.parametrize("code", [errno.EINVAL, errno.ENOTSUP, errno.EIO])
def test_a_file_system_need_not_be_able_to_sync_a_folder(runner, monkeypatch, code):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(Refused) if code == errno.EIO else contextlib.nullcontext():
        assert runner.run_sync(FLOW, 1).status == "blocked"
