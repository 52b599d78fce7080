from types import SimpleNamespace

import pytest

from tests.engine.tasks.support import contents
from wfengine import Refused
from wfengine.running.port import StoreFailed
from wfengine.store.conversations import Conversation

API_KEY = "made-up-key-0123456789abcdef"


@pytest.mark.parametrize(
    ("reply", "review"), [(f"Use {API_KEY}.", "plan"), (("send", {"text": API_KEY}), "dry_run")]
)
def test_a_gate_holds_no_api_key(runner, bank, tmp_path, reply, review):
    def send(text: str) -> str:
        return text

    bank.tools.append(send)
    task = bank.task(reply, review=review)
    task.model.client = SimpleNamespace(api_key=API_KEY)
    assert "***" in repr(runner.run_task_sync(task).checkpoint_gate)
    assert API_KEY.encode() not in b"".join(contents(tmp_path).values())


def test_a_conversation_that_cannot_be_kept_is_no_fault_of_the_agent(runner, bank, monkeypatch):
    def append(self, lines):
        raise StoreFailed("the disk is full")

    monkeypatch.setattr(Conversation, "append", append)
    with pytest.raises(Refused, match="the disk is full"):
        runner.run_task_sync(bank.task("done"))
