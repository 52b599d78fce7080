import signal
import subprocess
import sys

import pytest

from tests.engine.agents import child
from tests.engine.agents.scripts import events


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "ledger"


@pytest.fixture
def run(runner, ledger):
    return runner.run_sync(child.paying(ledger))


def approver(store, run, ledger, fate="live"):
    """It goes ahead once its input is closed."""
    command = [sys.executable, child.__file__, store, run.id, ledger, fate]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_two_processes_race_on_one_approval(store, run, ledger):
    with approver(store, run, ledger) as one, approver(store, run, ledger) as other:
        assert one.stdout.readline() == other.stdout.readline() == "ready\n"
        one.stdin.close()
        other.stdin.close()
        assert {one.stdout.read(), other.stdout.read()} == {"completed\n", "refused\n"}
    assert ledger.read_text() == "paid\n"


@pytest.mark.parametrize(
    ("fate", "left", "told"),
    [("die before the log", 4, "Paid."), ("die in the tool", 2, "It was not run again.")],
)
def test_after_a_kill_conversation_and_log_agree(runner, store, run, ledger, fate, left, told):
    killed = approver(store, run, ledger, fate)
    killed.communicate()
    conversation = store / run.id / "conversations" / "@main.jsonl"
    assert killed.returncode == -signal.SIGKILL
    assert len(conversation.read_bytes().splitlines()) == left
    assert events(store, run, "finished") == []

    run = runner.resume_sync(child.paying(ledger), run.id)
    assert run.output.endswith(f"{told} (3 messages)") and ledger.read_text() == "paid\n"
    [finished] = events(store, run, "finished")
    assert len(conversation.read_bytes().splitlines()) == finished["conversation"]["length"] == 4
