"""Real workers on a local store: what they take up, and what happens when they are killed."""

import asyncio
import contextlib
import json
import os
import random
import signal
import subprocess
from pathlib import Path

import pytest

from tests.engine.cli import served
from tests.engine.cli.support import COMMAND, PATIENCE, as_json, wfengine
from tests.engine.support import in_loop, until
from wfengine import Refused, Runner
from wfengine.cli.deps import opened
from wfengine.cli.targets import Target

PAY = {"pay": True}
KILLS = int(os.environ.get("WFENGINE_KILLS", "2"))


def target(name):
    return f"{served.__file__}:{name}"


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path / ".wfengine")


@pytest.fixture
def worker(tmp_path):
    with contextlib.ExitStack() as stack:

        def start(*names, options=()):
            words = [*COMMAND, "worker", *map(target, names), *options]
            process = subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def lines(file):
    return file.read_text().splitlines() if file.exists() else []


@in_loop
async def test_two_workers_perform_each_run_once(runner, worker, tmp_path):
    workers = [worker("refund", options=["--deps", target("manager")]) for _ in range(2)]
    assert all("Serving" in each.stderr.readline() for each in workers)
    ids = [(await runner.start(served.refund, id=f"order {n}")).id for n in range(40)]
    for id in ids:
        [question] = (await runner.wait(id)).pending
        await runner.answer(served.refund, id, {question.id: PAY})
    assert {(await runner.wait(id)).output for id in ids} == {"the bank"}
    assert sorted(line.rpartition(" ")[0] for line in lines(tmp_path / "ledger")) == sorted(ids)
    for each in workers:
        each.terminate()
    assert [each.wait(PATIENCE) for each in workers] == [0, 0]
    assert lines(tmp_path / "closed") == ["yes"] * 2


@in_loop
async def test_the_run_of_a_killed_worker_is_taken_up_by_one_other(runner, worker, tmp_path):
    workers = {each.pid: each for each in [worker("slow") for _ in range(3)]}
    assert all("Serving" in each.stderr.readline() for each in workers.values())
    run, holders = await runner.start(served.slow), tmp_path / "holders"
    await until(lambda: lines(holders))
    workers[int(lines(holders)[0])].kill()
    await until(lambda: len(lines(holders)) == 2)
    (tmp_path / "go").touch()
    kinds = [event.kind async for event in runner.events(run.id)]
    assert kinds == ["created", "started", "recovered", "started", "finished", "completed"]


@in_loop
async def test_answers_to_live_runs_survive_the_deaths_of_their_workers(runner, worker, tmp_path):
    async def approve_all(id):
        async for event in runner.events(id):
            if event.kind == "asked":
                await runner.answer(served.batch, id, {event.data["id"]: PAY})

    chance, ids, ledger = random.Random(0), [], tmp_path / "ledger"
    workers = [worker("batch")]
    for round in range(KILLS):
        workers.append(worker("batch"))
        assert "Serving" in await asyncio.to_thread(workers[-1].stderr.readline)
        new = [(await runner.start(served.batch)).id for _ in range(3)]
        approving = asyncio.gather(*map(approve_all, new))
        paid = 36 * round + chance.randrange(1, 30)
        await until(lambda paid=paid: len(set(lines(ledger))) >= paid)
        workers.pop(0).kill()
        await approving
        ids += new
    assert [run.id for run in runner.runs(status="completed")] == ids
    assert len(set(lines(ledger))) == 12 * len(ids)
    for id in ids:
        finished = [each.path async for each in runner.events(id) if each.kind == "finished"]
        assert len(finished) == len(set(finished)) == 24


@in_loop
async def test_a_run_that_kills_its_workers_is_stopped_alone(runner, worker, tmp_path):
    poison, bystander = [await runner.start(flow) for flow in (served.poison, served.bystander)]
    for _ in range(5):
        assert worker("poison", "bystander").wait(PATIENCE) == -signal.SIGKILL
    worker("poison", "bystander")
    error = (await runner.wait(poison.id)).error
    assert error.code == "worker.lost" and "5 tries" in error.message
    assert len(lines(tmp_path / "kills")) == 5
    assert (await runner.wait(bystander.id)).status == "completed"


@in_loop
async def test_the_command_answers_a_live_run_and_shows_the_record(runner, worker, tmp_path):
    worker("busy")
    run = await runner.start(served.busy, id="-order\n\x1b[2J")
    await until(runner.questions)
    [question] = as_json(tmp_path, "questions", "--workflow", "busy")
    inbox = wfengine(tmp_path, "questions").stdout
    assert question["run_id"] == run.id and question["id"] in inbox and "Refund 5?" in inbox
    printed = wfengine(tmp_path, "show", "--", run.id).stdout.split("wfengine resume ")[1]
    name, *flags = printed.split()
    assert flags[:2] == ["--target", "FILE.py:NAME"]
    words = ["resume", name, "--target", target("busy"), "--by", "ana", "--json"]
    words += ["--answer", f"{question['id']}={json.dumps(PAY)}"]
    answering = asyncio.ensure_future(asyncio.to_thread(wfengine, tmp_path, *words))
    await until(lambda: lines(tmp_path / "ledger") or answering.done())
    (tmp_path / "go").touch()
    assert json.loads((await answering).stdout)["output"] == {"hold": None, "refund": None}

    shown = wfengine(tmp_path, "show", name).stdout
    assert "approve was answered by ana at 20" in shown and "Shown: Refund 5?" in shown
    events = wfengine(tmp_path, "events", name, "--after", 1, "--follow").stdout
    [answered] = [line for line in events.splitlines() if "  answered  " in line]
    assert '"by": "ana"' in answered and "Refund 5?" in answered and "created" not in events
    assert "\x1b" not in inbox + shown + events + wfengine(tmp_path, "list", "--limit", 1).stdout


def test_a_resume_uses_the_deps_that_the_run_started_with(tmp_path):
    run = as_json(tmp_path, "run", target("refund"), "--deps", target("generator"))
    answer = f"{run['pending'][0]['id']}={json.dumps(PAY)}"
    assert as_json(tmp_path, "resume", run["id"], "--answer", answer)["output"] == "the bank"
    assert lines(tmp_path / "closed") == ["yes"] * 2


async def deps_named(name):
    async with opened(Target(str(Path(__file__).parents[3]), served.__name__, name)) as deps:
        return deps


@pytest.mark.parametrize("name", ["value", "factory", "async_factory"])
def test_deps_may_be_a_value_or_a_factory(name):
    assert asyncio.run(deps_named(name)) == "the bank"


@pytest.mark.parametrize(("name", "cause"), [("broken", "no bank"), ("absent", 'no "absent"')])
def test_deps_that_cannot_be_had_are_refused(name, cause):
    with pytest.raises(Refused, match=cause):
        asyncio.run(deps_named(name))
