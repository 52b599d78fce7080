import pytest

from tests.linter.support import write

pytestmark = pytest.mark.asyncio(loop_scope="session")

STEPS = """\
from wfengine import AgentStep

def reviewer(topic):
    return AgentStep(f"review-{topic}", prompt="Go.")

style = reviewer("style")
safety = reviewer("safety")
summary = AgentStep("summary", prompt="Go.")
"""
FLOW = """\
from wfengine import Workflow
from app import safety, style, summary

inner = Workflow("inner").then(summary, name="renamed").then(style).commit()
flow = Workflow("w").then(summary).then(safety).foreach(inner, concurrency=3).commit()
"""
FILES = {"app/steps.py": STEPS, "app/__init__.py": "from .steps import *\n", "flow.py": FLOW}
EXPECTED = """\
agent step `summary`

Used in:

- `w/summary` at `flow.py:5`
  - writes the run's main conversation
- `w/foreach-1/inner/renamed` at `flow.py:4`
  - isolated: foreach "foreach-1" runs 3 items at once
  - writes a conversation of its own, which starts cold"""


async def test_a_step_shows_its_uses_in_files_that_are_not_open(editor):
    write(editor.root, FILES)
    await editor.open("app/steps.py")
    assert await editor.hover("app/steps.py", "summary =") == EXPECTED
    await editor.open("flow.py")
    assert await editor.hover("flow.py", "summary)") == EXPECTED
    assert await editor.hover("flow.py", "concurrency") is None


async def test_the_steps_of_one_factory_are_told_apart(editor):
    write(editor.root, FILES)
    await editor.open("flow.py")
    text = await editor.hover("flow.py", "safety")
    assert "w/review-safety" in text
    assert "isolated" not in text


async def test_names_and_keys_stay_text(editor):
    source = (
        "from wfengine import AgentStep\n"
        'odd = AgentStep("`[a](b)`", prompt="Go.", resumable="![c](d)")\n'
    )
    await editor.type("odd.py", source)
    assert await editor.hover("odd.py", "odd") == (
        "agent step `` `[a](b)` ``\n\nNo workflow was found that uses it.\n\n"
        '- writes the conversation under the key "!\\[c\\](d)"'
    )
