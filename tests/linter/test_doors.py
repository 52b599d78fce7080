"""One project gives the same findings through every door."""

import asyncio

from tests.linter.hook import findings_in, try_hook
from tests.linter.server.editor import editor_in
from tests.linter.support import BAD_KEY, run_module, write

STEPS = """\
from wfengine import AgentStep, Workflow

clarify = AgentStep("clarify", prompt="Go.", output=dict, asks=True)
lead = AgentStep("lead", prompt="Go.", resumable=True)
notes = AgentStep("notes", prompt="🚀 Go.", resumable="a/b")
chat = AgentStep("chat", prompt="Go.", asks=True)  # noqa: AWF104


def fan_out(body, width):
    return Workflow("fan-out").foreach(body, concurrency=width).commit()
"""
FLOWS = """\
import os

from wfengine import Workflow

from .steps import clarify, fan_out, lead

audit = Workflow("audit").parallel([clarify]).commit()
shared = fan_out(lead, 3)
tuned = Workflow("tuned").foreach(clarify, concurrency=int(os.environ["WIDTH"])).commit()
"""
SETTINGS = """\
[tool.wflint]
exclude = ["generated"]
per-file-ignores = { "legacy.py" = ["AWF2"] }
"""
PROJECT = {
    "pyproject.toml": SETTINGS,
    "src/app/__init__.py": "",
    "src/app/steps.py": STEPS,
    "src/app/flows.py": "\ufeff" + FLOWS.replace("\n", "\r\n"),
    "generated/flow.py": BAD_KEY,
    "legacy.py": BAD_KEY,
}
EXPECTED = [
    "src/app/flows.py:7:27: AWF101",
    "src/app/flows.py:8:10: AWF202",
    "src/app/flows.py:9:27: AWF105",
    "src/app/steps.py:5:44: AWF201",
]


async def from_the_server(project):
    async with editor_in(project, encoding="utf-32") as editor:
        return [
            f"{name}:{each.range.start.line + 1}:{each.range.start.character + 1}:"
            f" {each.code} {each.message}"
            for name in sorted(PROJECT)
            if name.endswith(".py")
            for each in await editor.open(name)
        ]


def test_the_command_line_flake8_the_server_and_the_hook_agree(project, check):
    write(project, PROJECT)
    found = check().out.splitlines()
    assert [" ".join(line.split()[:2]) for line in found] == EXPECTED

    flake8 = run_module("flake8", "--isolated", "--select=AWF", cwd=project)
    assert [line.removeprefix("./") for line in flake8.stdout.splitlines()] == found

    assert asyncio.run(from_the_server(project)) == found

    hook = try_hook(project, "--all-files")
    assert findings_in(hook.stdout) == found, hook.stdout + hook.stderr
