import re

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


FACTORIES = """\
from wfengine import AgentStep

def named(name):
    return AgentStep(name, prompt="other")

def keyed(key):
    return AgentStep("notes", prompt="Go.", resumable=key)
"""
CALLS = """\
from factories import keyed, named
from wfengine import Workflow

one, other = named("one"), named("other")
left, right = keyed("l"), keyed("r")
flow = Workflow("w").then(one, name="first").then(other).then(left).then(right, name="r").commit()
"""


@pytest.mark.parametrize(
    ("file", "word", "uses"),
    [
        ("calls.py", "one, other", ["w/first"]),
        ("calls.py", "other)", ["w/other"]),
        ("calls.py", "right =", ["w/r"]),
        ("factories.py", "AgentStep(name", ["w/first", "w/other"]),
        ("factories.py", 'AgentStep("notes', ["w/notes", "w/r"]),
    ],
)
async def test_a_factorys_step_is_known_by_its_own_name_and_key(editor, file, word, uses):
    write(editor.root, {"factories.py": FACTORIES, "calls.py": CALLS})
    await editor.open(file)
    assert re.findall(r"^- `(.*?)`", await editor.hover(file, word), re.MULTILINE) == uses


async def test_an_imported_name_is_a_step_too(editor):
    write(editor.root, FILES)
    await editor.open("flow.py")
    assert await editor.hover("flow.py", "summary\n") == EXPECTED
    assert await editor.hover("flow.py", "app") is None


async def test_settings_that_have_just_broken_give_no_hover(editor):
    write(editor.root, FILES)
    await editor.open("flow.py")
    write(editor.root, {"pyproject.toml": "[tool.wflint]\nselcet = []\n"})
    assert await editor.hover("flow.py", "summary)") is None
