"""An edit that many files read is answered first from what they did before."""

import io
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.linter.support import write
from wflint.server.inbox import Inbox
from wflint.server.workspace import Workspace

STEPS = (
    "from wfengine import AgentStep\n\n"
    'clarify = AgentStep("clarify", prompt="Ask.", output=dict, asks=True)\n'
    'other = AgentStep("other", prompt="Go.", resumable="team")\n'
)
USER = (
    "from steps import clarify\nfrom wfengine import Workflow\n\n"
    'flow = Workflow("w").foreach(clarify, concurrency=3).commit()\n'
)
USERS = {f"user_{n}.py": USER for n in range(10)}


def shown(checked):
    places = (
        (each.code, place.line)
        for each in checked.findings
        for place in each.places
        if place.path.name == "steps.py"
    )
    return sorted(set(places))


def finish(workspace, path):
    while workspace.has_previews:
        workspace.advance(may_go_on=lambda: True)
    assert workspace.stale == [path]
    return workspace.check(path, path.parent)


@pytest.fixture
def opened(tmp_path):
    write(tmp_path, {"pyproject.toml": "", "steps.py": STEPS, **USERS})
    workspace, path = Workspace(cache=None), tmp_path / "steps.py"
    workspace.edit(path, STEPS)
    assert shown(workspace.check(path, tmp_path)) == [("AWF101", 3)]
    assert not workspace.has_previews
    return workspace, path


def test_a_preview_has_new_faults_and_moves_old_ones_with_their_lines(opened):
    workspace, path = opened
    bad_key = 'bad = AgentStep("bad", prompt="Go.", resumable="a/b")\n'
    for blank_lines in (1, 2):
        workspace.edit(path, STEPS.replace("\n\n", "\n\n" + bad_key + "\n" * blank_lines))
        expected = [("AWF101", 4 + blank_lines), ("AWF201", 3)]
        assert shown(workspace.check(path, path.parent)) == expected
        assert workspace.has_previews
    assert shown(finish(workspace, path)) == expected
    assert not workspace.has_previews


def test_a_fault_on_an_edited_line_waits_for_the_other_files(opened):
    workspace, path = opened
    workspace.edit(path, STEPS.replace("Ask.", "Ask again."))
    assert shown(workspace.check(path, path.parent)) == []
    assert shown(finish(workspace, path)) == [("AWF101", 3)]


def test_an_interrupted_file_is_left_for_later(opened):
    workspace, path = opened
    helper = "def make():\n    return clarify\n\nclarify = make()\n"
    workspace.edit(path, STEPS.replace("Ask.", "Ask again.") + helper)
    assert shown(workspace.check(path, path.parent)) == []
    for _ in range(2 * len(USERS)):
        workspace.advance(may_go_on=lambda: False)
    assert workspace.has_previews
    assert shown(finish(workspace, path)) == [("AWF101", 3)]


def test_the_inbox_is_empty_only_while_it_waits_for_a_new_message():
    reading, writing = os.pipe()
    with (
        Inbox(io.FileIO(reading)) as inbox,
        ThreadPoolExecutor(1) as reader,
        open(writing, "wb", buffering=0) as client,
    ):
        for _ in range(2):
            header = reader.submit(inbox.readline)
            while not inbox.is_empty:
                assert not header.done()
            client.write(b"Content-Length: 2\r\n\r\n{}")
            assert header.result() and not inbox.is_empty
            assert (inbox.readline(), inbox.read(2), inbox.is_empty) == (b"\r\n", b"{}", False)


@pytest.mark.asyncio(loop_scope="session")
async def test_the_server_follows_a_preview_with_the_final_findings(editor):
    write(editor.root, {"pyproject.toml": "", **USERS})
    assert await editor.type("steps.py", STEPS.replace("True", "False")) == []
    await editor.type("steps.py", STEPS)
    await editor.shows("user_9.py", ["AWF101"])
    await editor.type("steps.py", STEPS.replace("True", "False"))
    await editor.shows("user_9.py", [])
