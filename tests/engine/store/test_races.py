"""Two requests at once, and what a kill leaves of a folder."""

import contextlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.engine.steps import YES, ask, chain
from tests.engine.store import racer
from tests.engine.support import in_loop
from wfengine import Busy, NotFound, StaleAnswer, Step
from wfengine.store.folders import Folders

RACES, RACES_A_RUN = 200, 20
FLOW = chain(ask)


def test_two_processes_that_send_one_answer_apply_it_once(runner, store, tmp_path):
    ledger, expected = tmp_path / "ledger", []
    command = [sys.executable, "-B", racer.__file__, store, ledger]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, **options) as one, subprocess.Popen(command, **options) as two:
        for _ in range(RACES // RACES_A_RUN):
            run_id = runner.run_sync(racer.flow).id
            for iteration in range(1, RACES_A_RUN + 1):
                [question] = runner.get(run_id).pending
                for process in (one, two):
                    print(run_id, question.id, file=process.stdin)
                outcomes = sorted(process.stdout.readline() for process in (one, two))
                assert outcomes == ["applied\n", "refused\n"]
                expected.append(f"{run_id} {iteration}")
    assert ledger.read_text().splitlines() == expected


def test_a_second_click_while_the_first_is_carried_out_is_stale(runner):
    def click_again(ctx):
        with pytest.raises(Busy):
            runner.resume_sync(flow, ctx.run_id)
        with pytest.raises(StaleAnswer):
            runner.resume_sync(flow, ctx.run_id, answers)

    flow = chain(ask, Step("again", click_again))
    run = runner.run_sync(flow)
    answers = {run.pending[0].id: YES}
    assert runner.resume_sync(flow, run.id, answers).status == "completed"


def test_a_cancel_that_came_as_the_run_blocked_withdraws_its_ids(runner, store):
    run = runner.run_sync(FLOW)
    with Folders(store, "run").find(run.id).writing():
        assert runner.cancel(run.id).status == "cancelled"
    with pytest.raises(StaleAnswer, match="cancelled"):
        runner.resume_sync(FLOW, run.id, {run.pending[0].id: YES})
    revived = runner.resume_sync(FLOW, run.id)
    assert revived == runner.get(run.id) and revived.pending[0].id != run.pending[0].id


@pytest.mark.parametrize("written", [b"", b'{"format":2,"n":1,"ev'])
def test_a_run_that_is_just_starting_is_not_listed(runner, store, written):
    folder = Folders(store, "run").create()
    with folder.writing() as log:
        log.path.write_bytes(written)
        assert runner.runs() == [] and log.path.exists()


def test_listing_does_not_disturb_runs_that_are_starting(runner):
    with ThreadPoolExecutor() as threads:
        starting = threads.submit(lambda: [runner.run_sync(FLOW).id for _ in range(40)])
        while not starting.done():
            assert [run.error for run in runner.runs() if run.error] == []
    assert {run.id for run in runner.runs()} == set(starting.result())


@pytest.mark.parametrize("left", [[], ["lock"], ["lock", "events.jsonl"], ["lock", "approvals"]])
def test_what_a_kill_left_of_making_or_removing_a_run_is_cleared_away(runner, store, left):
    (folder := store / "0123456789ab").mkdir(parents=True)
    for name in left:
        (folder / name).touch()
    assert runner.runs() == [] and not folder.exists()


def test_the_conversations_of_a_run_on_temporal_are_not_cleared_away(runner, store):
    (conversations := store / "0123456789ab" / "conversations").mkdir(parents=True)
    assert runner.runs() == [] and conversations.exists()


def test_a_cancel_of_a_run_deleted_since_it_was_found_leaves_nothing(runner, store, monkeypatch):
    folder = Folders(store, "run").find(run_id := runner.run_sync(FLOW).id)
    runner.delete(run_id)
    monkeypatch.setattr(Folders, "find", lambda *_: folder)
    with pytest.raises(NotFound):
        runner.cancel(run_id)
    assert list(store.iterdir()) == []


def test_a_cancel_that_races_a_delete_works_or_is_refused(runner, store):
    def attempt(method, run_id):
        with contextlib.suppress(Busy, NotFound):
            method(run_id)

    with ThreadPoolExecutor() as threads:
        for _ in range(60):
            run_id = runner.run_sync(FLOW).id
            list(threads.map(attempt, (runner.cancel, runner.delete), [run_id] * 2))
    survivors = runner.runs()
    assert {run.status for run in survivors} <= {"cancelled"}
    assert {run.id for run in survivors} == {path.name for path in store.iterdir()}


@in_loop
async def test_a_follower_is_told_that_its_run_has_made_way_for_another(runner):
    flow = chain(ask)
    await runner.start(flow, id="order")
    events = runner.events("order")
    await anext(events)
    runner.delete("order")
    await runner.start(flow, "a longer input", id="order")
    with pytest.raises(NotFound, match="used again"):
        await anext(events)
