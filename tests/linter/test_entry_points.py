"""The fixtures, and a project with settings, give the same findings from every entry point."""

import asyncio
from collections import Counter

from tests.linter.cases import CASES, expected, files_of, isolated_copy, sample, selection_for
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


def add_fixtures(project):
    """Each as a project of its own. Returns the findings that they expect."""
    places = Counter()
    for number, case in enumerate(sample(CASES, 6)):
        folder = project / f"case-{number}"
        asked = list(selection_for(case).extend_select)
        write(folder, {"pyproject.toml": f"[tool.wflint]\nextend-select = {asked}\n"})
        copy = isolated_copy(case, folder)
        places += Counter(
            (path.relative_to(project).as_posix(), line, code)
            for path, line, code in expected(copy).elements()
        )
    return places


def places_in(lines):
    rows = (line.split(":", 3) for line in lines)
    return Counter((name, int(line), rest.split()[0]) for name, line, _, rest in rows)


def is_text(path):
    """An editor decides for itself how to read anything else."""
    content = path.read_bytes()
    return content == content.decode(errors="replace").encode()


async def from_the_server(project, names):
    found = []
    async with editor_in(project, encoding="utf-32") as editor:
        for name in names:
            found += [
                f"{name}:{each.range.start.line + 1}:{each.range.start.character + 1}:"
                f" {each.code} {each.message}"
                for each in await editor.open(name)
            ]
            await editor.close_and_wait(name)
    return found


def test_the_command_line_flake8_the_server_and_the_hook_agree(project, check):
    write(project, PROJECT)
    in_fixtures = add_fixtures(project)
    found = sorted(check().out.splitlines())
    assert places_in(line for line in found if line.startswith("case-")) == in_fixtures
    assert [" ".join(line.split()[:2]) for line in found if line.startswith("src/")] == EXPECTED
    assert len(found) == in_fixtures.total() + len(EXPECTED)

    # What flake8 cannot parse is its own E999.
    flake8 = run_module("flake8", "--isolated", "--select=AWF,E999", cwd=project).stdout
    lines = sorted(line.removeprefix("./") for line in flake8.splitlines())
    refused = tuple(f"{line.partition(':')[0]}:" for line in lines if ": E999 " in line)
    assert [line for line in lines if not line.startswith(refused)] == [
        line for line in found if not line.startswith(refused)
    ]

    names = [path.relative_to(project).as_posix() for path in files_of(project) if is_text(path)]
    assert sorted(asyncio.run(from_the_server(project, names))) == [
        line for line in found if line.partition(":")[0] in names
    ]

    hook = try_hook(project, "--all-files")
    without_help = sorted(line.partition("; help: ")[0] for line in found)
    assert sorted(findings_in(hook.stdout)) == without_help
