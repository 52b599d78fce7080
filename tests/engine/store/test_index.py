"""The index only speeds up listings: whatever happens to it, they say what the logs say."""

import asyncio
import itertools
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.engine.steps import YES, ask, chain
from tests.engine.support import in_loop, until
from wfengine import Runner, Step
from wfengine.store.folders import Folder
from wfengine.store.log import Log

FLOW = chain(ask)
FORMAT_1 = Path(__file__).parents[3] / "fixtures" / "stored-runs" / "format-1-refunds"
LIST = "import sys, wfengine; print(*(q.run_id for q in wfengine.Runner(sys.argv[1]).questions()))"


def waiting(runner):
    return [question.run_id for question in runner.questions()]


def waiting_for_a_new_process(store):
    return subprocess.check_output([sys.executable, "-c", LIST, store], text=True).split()


def test_a_store_gets_an_index_only_when_one_is_needed(runner, store):
    run = runner.run_sync(FLOW)
    assert runner.runs() == [run] and [each.name for each in store.iterdir()] == [run.id]
    assert waiting(runner) == [run.id]
    assert all(path.stat().st_mode & 0o077 == 0 for path in store.rglob("*"))


def test_a_listing_reads_only_the_logs_that_it_needs(runner, monkeypatch):
    ids = [runner.run_sync(FLOW).id for _ in range(6)]
    assert waiting(runner) == ids
    for id in ids[1:]:
        runner.resume_sync(FLOW, id, {"ask": YES})
    ids.append(runner.run_sync(chain(Step("none", lambda: None))).id)
    runner.delete(ids.pop(2))
    read, real = [], Log.read
    monkeypatch.setattr(Log, "read", lambda log: read.append(log.path.parent.name) or real(log))
    assert waiting(runner) == ids[:1] and [run.id for run in runner.runs(limit=2)] == ids[-2:]
    assert sorted(read) == sorted([ids[0], *ids[-2:]])


@in_loop
async def test_an_index_that_is_removed_under_a_server_is_made_again(runner, store):
    first = await runner.start(FLOW)
    async with runner.serving(FLOW):
        await runner.wait(first.id)
        shutil.rmtree(store / "index")
        second = await runner.wait((await runner.start(FLOW)).id)
        assert waiting(runner) == [first.id, second.id]


def test_a_damaged_index_is_made_again(runner, store, tmp_path):
    run = runner.run_sync(FLOW)
    assert waiting_for_a_new_process(store) == [run.id]
    (store / "index" / "runs.sqlite").write_bytes(b"no database" * 1000)
    assert waiting(runner) == [run.id]


@pytest.mark.parametrize("torn_line", ["", '{"n":6,"at":17'])
def test_a_server_finds_what_an_outdated_index_lacks(store, tmp_path, torn_line):
    """As after a power cut, which may lose the index's last commits."""
    answered = Runner(store).run_sync(FLOW)
    waiting_for_a_new_process(store)
    shutil.move(store / "index", tmp_path / "outdated")
    asyncio.run(Runner(store).answer(FLOW, answered.id, {"ask": YES}))
    started = asyncio.run(Runner(store).start(FLOW, id="new"))
    shutil.move(tmp_path / "outdated", store / "index")
    with open(store / answered.id / "events.jsonl", "a") as log:
        log.write(torn_line)

    async def serve():
        async with Runner(store).serving(FLOW) as runner:
            return [(await runner.wait(run.id, 10)).status for run in (answered, started)]

    assert asyncio.run(serve()) == ["completed", "blocked"]


def test_runs_of_format_1_that_are_copied_in_or_removed_by_hand_are_noticed(runner, store):
    own = runner.run_sync(FLOW)
    assert waiting(runner) == [own.id]
    for log in FORMAT_1.rglob("events.jsonl"):
        if log.parent.parent.name != "tasks":
            shutil.copytree(log.parent, store / log.parent.name)
    shutil.rmtree(store / own.id)
    everything = runner.runs()
    blocked = [run for run in everything if run.status == "blocked"]
    assert blocked and runner.runs(status="blocked") == blocked
    assert runner.runs(limit=len(everything)) == everything
    assert {run.id for run in blocked} <= set(waiting(runner))


@in_loop
async def test_a_damaged_run_holds_up_no_other(runner, store, caplog):
    store.mkdir()
    runner.questions()
    damaged, sound = [await runner.start(FLOW) for _ in range(2)]
    (store / damaged.id / "events.jsonl").write_text("damaged\nlog\n")
    async with runner.serving(FLOW):
        await runner.wait(sound.id)
    assert waiting(runner) == [sound.id] and "the log is damaged" in caplog.text
    assert [run.error.code for run in runner.runs(status="crashed")] == ["store.unreadable"]


@in_loop
async def test_a_run_is_served_once_its_log_can_be_read_again(runner, store, caplog):
    run = await runner.start(FLOW)
    assert waiting(runner) == []
    log = store / run.id / "events.jsonl"
    sound = log.read_bytes()
    log.write_text("damaged\nlog\n")
    async with runner.serving(FLOW):
        await until(lambda: "the log is damaged" in caplog.text)
        log.write_bytes(sound)
        assert (await runner.wait(run.id, 10)).status == "blocked"


@in_loop
async def test_a_start_that_a_kill_tore_is_served_when_it_is_sent_again(runner, store):
    await runner.start(FLOW, id="order")
    [log] = store.glob("*/events.jsonl")
    log.write_bytes(log.read_bytes()[:20])
    async with runner.serving(FLOW):
        await runner.start(FLOW, id="order")
        assert (await runner.wait("order", 10)).status == "blocked"


@in_loop
async def test_a_run_that_begins_just_as_a_server_looks_at_it_is_served(runner, monkeypatch):
    run = await runner.start(FLOW)
    real, looks = Folder.has_begun.fget, itertools.count()
    async with runner.serving(FLOW):
        with monkeypatch.context() as patch:
            patch.setattr(Folder, "has_begun", property(lambda it: next(looks) > 0 and real(it)))
            await asyncio.sleep(0.05)
        assert next(looks) > 1
        assert (await runner.wait(run.id, 10)).status == "blocked"


@pytest.mark.parametrize("limit", [1, 3])
@in_loop
async def test_no_more_than_max_runs_are_performed_at_once(runner, limit):
    running, released = [], asyncio.Event()

    async def hold(ctx):
        running.append(ctx.run_id)
        await released.wait()

    flow = chain(Step("hold", hold))
    ids = [(await runner.start(flow)).id for _ in range(5)]
    async with runner.serving(flow, max_runs=limit):
        await until(lambda: len(running) == limit)
        await asyncio.sleep(0.1)
        assert [run.id for run in runner.runs() if run.is_live] == ids[:limit]
        released.set()
        assert {(await runner.wait(id)).status for id in ids} == {"completed"}
