import errno
import os

import pytest
from pydantic_ai import ModelMessagesTypeAdapter

from tests.engine.agents.scripts import Plan, Script, alone, ask, events, plan
from wfengine import AgentStep, Refused, Workflow, safe_key


def say(name, **options):
    return AgentStep(name, prompt=name, **options)


def conversations(store, run):
    return sorted(path.name for path in (store / run.id / "conversations").iterdir())


def test_only_plain_steps_share_the_main_conversation(runner, store):
    model = Script(*"123456")
    flow = (
        Workflow("flow", model=model)
        .then(say("first", instructions="Be brief."))
        .parallel([say("isolated")])
        .then(say("background", background=True))
        .then(say("own", resumable=True))
        .then(say("shared", resumable="own"))
        .then(say("last"))
    )
    run = runner.run_sync(flow.commit())
    assert model.heard[1:] == [
        ["isolated"],
        ["background"],
        ["own"],
        ["own", "4", "shared"],
        ["first", "1", "last"],
    ]
    assert [offer.instructions for offer in model.offers] == ["Be brief.", *[None] * 5]
    assert {"@main.jsonl", "own.jsonl"} < set(conversations(store, run))


@pytest.mark.parametrize(("concurrency", "heard"), [(1, ["a", "1", "a"]), (2, ["a"])])
def test_items_start_cold_only_if_they_overlap(runner, concurrency, heard):
    model = Script("1", "2")
    flow = Workflow("flow", model=model).foreach(say("a"), concurrency=concurrency).commit()
    runner.run_sync(flow, [0, 1])
    assert model.heard[1] == heard


def test_an_isolated_step_continues_its_computed_key(runner, store):
    model = Script(*["ok"] * 4)
    step = AgentStep("a", prompt=lambda ctx: ctx.item, resumable=lambda ctx: safe_key(ctx.item))
    flow, items = Workflow("flow", model=model), ["src/a.py", "src/A.py"]
    flow.foreach(step, items=items, concurrency=2).foreach(step, items=items, concurrency=2)
    run = runner.run_sync(flow.commit())
    assert sorted(model.heard[2:]) == [[item, "ok", item] for item in sorted(items)]
    assert conversations(store, run) == sorted(f"{safe_key(item)}.jsonl" for item in items)


@pytest.mark.parametrize("key", ["../out", "", "@main", "NUL", None, True, "x" * 201])
def test_an_invalid_computed_key_crashes_the_run(runner, key):
    model = Script()
    run = runner.run_sync(alone(model, resumable=lambda ctx: key, optional=True))
    assert (run.error.code, model.heard) == ("key.invalid", [])


@pytest.mark.parametrize("keys", [["k", "k"], ["k", "K"], ["é", "e\u0301"]])
def test_two_executions_never_hold_one_key(runner, keys):
    model, step = Script("1", "2"), say("a", resumable=lambda ctx: ctx.item, optional=True)
    flow = Workflow("flow", model=model).foreach(step, concurrency=2, name="all").commit()
    run = runner.run_sync(flow, keys)
    assert (run.error.code, len(model.heard)) == ("key.conflict", 1)
    assert "all@0/a" in run.error.message and "all@1/a" in run.error.message


def asking(model, key="lead"):
    return alone(model, output=Plan, asks=True, resumable=lambda ctx: key)


def test_a_resume_that_computes_another_key_is_refused(runner):
    run = runner.run_sync(asking(Script(ask("Which?"))))
    with pytest.raises(Refused, match=r'"lead", but now .* "other"'):
        runner.resume_sync(asking(Script(), "other"), run.id, {"agent": {"q1": "A."}})


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: b"?" + data])
def test_a_damaged_conversation_is_named_and_can_be_put_back(runner, store, damage):
    flow = asking(Script(ask("Which?"), plan("a.py")))
    run = runner.run_sync(flow)
    file = store / run.id / "conversations" / "lead.jsonl"
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    run = runner.resume_sync(flow, run.id, {"agent": {"q1": "A."}})
    assert run.error.code == "agent.setup" and "lead.jsonl" in run.error.message

    file.write_bytes(whole.replace(b"\n", b"\r\n").rstrip())
    assert runner.resume_sync(flow, run.id).output == Plan(file="a.py")
    [finished] = events(store, run, "finished")
    assert len(file.read_bytes().splitlines()) == finished["conversation"]["length"]


def test_a_full_disk_is_not_the_agents_failure(runner, monkeypatch):
    def full(path, flags):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    flow = alone(Script("lost", "kept"), optional=True)
    with monkeypatch.context() as patch:
        patch.setattr("wfengine.store.conversations.open_private", full)
        run = runner.run_sync(flow)
    assert run.error.code == "store.failed"
    assert runner.resume_sync(flow, run.id).output == "kept"


def test_a_turn_parses_only_its_own_messages(runner, monkeypatch):
    parsed, validate = [], ModelMessagesTypeAdapter.validate_json

    def counting(text):
        parsed.extend(messages := validate(text))
        return messages

    monkeypatch.setattr(ModelMessagesTypeAdapter, "validate_json", counting)
    model = Script(*["ok"] * 10)
    runner.run_sync(Workflow("flow", model=model).foreach(say("a")).commit(), list(range(10)))
    assert (len(model.heard[-1]), len(parsed)) == (19, 20)
