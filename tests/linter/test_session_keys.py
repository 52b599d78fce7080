"""AWF811 reports an id exactly if the framework refuses it."""

import json
import random

from tests.linter.cases import reported
from tests.linter.real_frameworks import needs_frameworks, run

HEAD = """
from strands import Agent
from strands.session import FileSessionManager, SnapshotSessionManager
"""
CALLS = (
    "FileSessionManager({!r}, 'sessions')",
    "SnapshotSessionManager({!r})",
    "Agent(Offline(), agent_id={!r})",
)
ASK_STRANDS = """
import json
from unittest.mock import MagicMock as Offline

refused = []
for call in {calls!r}:
    try:
        eval(call)
    except ValueError:
        refused.append(call)
print("REFUSED", json.dumps(refused))
"""


def generated_ids():
    chance = random.Random(0)
    ids = {"".join(chance.choices("ab/.-:é ", k=chance.randrange(5))) for _ in range(80)}
    return sorted({*ids, ".", "..", " "})


@needs_frameworks
def test_the_ids_that_are_reported_are_those_that_strands_refuses(tmp_path):
    calls = [call.format(each) for call in CALLS for each in generated_ids()]
    asking = tmp_path / "asking.py"
    asking.write_text(HEAD + ASK_STRANDS.format(calls=calls), encoding="utf-8")
    status, printed = run(asking, tmp_path)
    assert status == 0, printed
    refused = json.loads(printed.partition("REFUSED")[2].splitlines()[0])

    program = tmp_path / "project" / "program.py"
    program.parent.mkdir()
    lines = [*HEAD.splitlines(), *calls]
    program.write_text("\n".join(lines), encoding="utf-8")
    assert 0 < len(refused) < len(calls)
    assert {lines[at.line - 1] for at, *_ in reported(program)} == set(refused)


TAKE_ANY_ID = """
import asyncio
from agents import SQLiteSession
from pydantic_ai import Conversation
from pydantic_ai.conversation_store import InMemoryConversationStore


async def keep(key):
    session, store = SQLiteSession(key), InMemoryConversationStore()
    await session.add_items([{"role": "user", "content": "hello"}])
    await store.save(Conversation(conversation_id=key))
    assert await session.get_items() and await store.load(key)
"""


@needs_frameworks
def test_the_stores_that_take_any_id_get_no_finding(tmp_path):
    program = tmp_path / "program.py"
    calls = "".join(f"asyncio.run(keep({each!r}))\n" for each in generated_ids())
    program.write_text(TAKE_ANY_ID + calls, encoding="utf-8")
    status, printed = run(program, tmp_path)
    assert status == 0, printed
    assert not reported(program)
