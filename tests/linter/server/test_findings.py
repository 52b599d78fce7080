import gc
import json
import weakref
from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from tests.linter.server.editor import editor_in
from tests.linter.support import BAD_KEY, CLEAN, run_module, write
from wflint import extraction
from wflint.server.workspace import Workspace
from wflint.source import parse

in_session = pytest.mark.asyncio(loop_scope="session")

QUIET = 'from wfengine import AgentStep\n\nask = AgentStep("ask", prompt="Go.", output=dict)\n'
ASKING = QUIET.replace("dict", "dict, asks=True")
FLOW = (
    "from steps import ask\nfrom wfengine import Workflow\n\n"
    'flow = Workflow("w").foreach(ask, concurrency=3).commit()\n'
)
START = {"id": 1, "method": "initialize", "params": {"capabilities": {}}}
SHUTDOWN = {"id": 2, "method": "shutdown"}
EXIT = {"method": "exit"}


@in_session
async def test_a_finding_has_related_locations_and_a_link_that_opens(editor):
    write(editor.root, {"steps.py": ASKING})
    [found] = await editor.type("flow.py", FLOW)
    assert (found.code, editor.covered("flow.py", found.range)) == ("AWF101", "foreach")
    await editor.open("steps.py")
    [related] = found.related_information
    assert related.location.uri == editor.uri("steps.py")
    assert editor.covered("steps.py", related.location.range) == "asks=True"
    assert Path(to_fs_path(found.code_description.href)).read_text().startswith("# AWF101")


@in_session
async def test_a_baseline_hides_only_the_findings_that_it_lists(editor):
    settings = '[tool.wflint]\nbaseline = "known.json"\n'
    write(editor.root, {"pyproject.toml": settings, "flow.py": BAD_KEY})
    run_module("wflint", "check", "--write-baseline=known.json", cwd=editor.root)
    [found] = await editor.type(
        "flow.py", f'{BAD_KEY}AgentStep("b", prompt="Go.", resumable="/")\n'
    )
    assert (found.code, found.range.start.line) == ("AWF201", 3)


@in_session
async def test_an_unsaved_edit_reaches_importers_until_it_is_discarded(editor):
    write(editor.root, {"steps.py": "from base import ask\n", "base.py": QUIET})
    assert await editor.type("flow.py", FLOW) == []
    await editor.type("base.py", ASKING)
    await editor.shows("flow.py", ["AWF101"])
    editor.close("base.py")
    await editor.shows("flow.py", [])


@in_session
async def test_an_import_finds_a_file_that_was_never_saved(editor):
    assert await editor.type("flow.py", FLOW) == []
    await editor.type("steps.py", ASKING)
    await editor.shows("flow.py", ["AWF101"])


@in_session
async def test_a_buffer_without_a_file_name_is_checked_with_the_projects_modules(editor):
    write(editor.root, {"steps.py": ASKING})
    [found] = await editor.type("untitled:Untitled-1", FLOW)
    assert found.code == "AWF101"
    action = (await editor.actions("untitled:Untitled-1", found))["Add # noqa: AWF101"]
    assert await editor.type("untitled:Untitled-1", editor.applied(action)) == []


@in_session
async def test_a_fault_that_an_edit_causes_in_a_closed_file_is_shown_there(editor):
    write(editor.root, {"steps.py": QUIET, "flow.py": FLOW})
    assert await editor.type("steps.py", ASKING) == []
    await editor.shows("flow.py", ["AWF101"])
    editor.close("steps.py")
    await editor.shows("flow.py", [])


@in_session
async def test_an_edit_is_seen_through_a_link_to_its_folder(editor):
    write(editor.root, {"real/steps.py": QUIET})
    (editor.root / "link").symlink_to("real")
    assert await editor.type("link/flow.py", FLOW) == []
    await editor.type("real/steps.py", ASKING)
    await editor.shows("link/flow.py", ["AWF101"])


@in_session
async def test_changes_on_disk_and_in_the_settings_are_noticed(editor):
    assert await editor.type("flow.py", FLOW) == []
    for files, codes in [
        ({"steps.py": ASKING}, ["AWF101"]),
        ({"pyproject.toml": '[tool.wflint]\nexclude = ["flow.py"]\n'}, []),
        ({"pyproject.toml": "[tool.wflint]\n"}, ["AWF101"]),
        ({"steps.py": QUIET}, []),
    ]:
        write(editor.root, files)
        await editor.shows("flow.py", codes)


@in_session
async def test_bad_settings_are_told_once(editor):
    write(editor.root, {"pyproject.toml": "[tool.wflint]\nselcet = []\n"})
    for name in ("a.py", "b.py", "a.py"):
        assert await editor.type(name, BAD_KEY) == []
    [told] = editor.client.messages
    assert 'key "selcet"' in told.message
    write(editor.root, {"pyproject.toml": ""})
    await editor.shows("b.py", ["AWF201"])


@in_session
async def test_a_half_typed_file_has_one_finding_at_most(editor):
    write(editor.root, {"steps.py": ASKING})
    counts = set()
    for text in [*(FLOW[:end] for end in range(0, len(FLOW), 7)), FLOW + "\0", FLOW + "'\ud800"]:
        counts.add(len(await editor.type("flow.py", text)))
        await editor.hover("flow.py", "ask")
    assert counts == {0, 1}
    assert editor.client.messages == []


@in_session
async def test_closing_a_file_clears_its_findings(editor):
    assert await editor.type("a.py", BAD_KEY)
    editor.close("a.py")
    await editor.shows("a.py", [])


@pytest.mark.asyncio
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_columns_are_in_the_clients_units(tmp_path, encoding):
    text = BAD_KEY.replace("Go.", "👩‍🚀 é \u2028\f")
    async with editor_in(tmp_path, encoding) as editor:
        for saved in (
            text.replace("\n", "\r\n"),
            text.replace("\n", "\r"),
            "\ufeff" + text.replace("\n\n", "; "),
            "# coding: latin-1\n\f\n" + text,
        ):
            [found] = await editor.type("a.py", saved)
            assert editor.covered("a.py", found.range) == 'resumable="a/b"'


@pytest.mark.parametrize(
    ("messages", "status"), [([], 1), ([START, EXIT], 1), ([START, SHUTDOWN, EXIT], 0)]
)
def test_the_server_ends_quietly_and_with_0_only_after_a_shutdown(messages, status):
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    ended = run_module("wflint", "server", input=sent, timeout=30)
    assert (ended.returncode, ended.stderr) == (status, "")


def test_an_edit_redoes_only_what_it_touches_and_lets_go_of_the_old_tree(tmp_path, monkeypatch):
    write(tmp_path, {"steps.py": ASKING})
    parsed, evaluated, real_parse, real_facts_of = [], [], parse.parse, extraction.facts_of

    def parsing(file):
        parsed.append((file.path.name, weakref.ref(file)))
        return real_parse(file)

    def evaluating(program, path):
        evaluated.append(Path(path).name)
        return real_facts_of(program, path)

    monkeypatch.setattr(parse, "parse", parsing)
    monkeypatch.setattr(extraction, "facts_of", evaluating)
    workspace, flow, other = Workspace(cache=None), tmp_path / "flow.py", tmp_path / "other.py"
    workspace.edit(other, CLEAN)
    workspace.check(other, tmp_path)
    for n in range(20):
        workspace.edit(flow, f"{FLOW}# {n}\n")
        assert workspace.stale == [flow, other]
        assert workspace.check(flow, tmp_path).findings
    gc.collect()
    assert evaluated == ["other.py", "steps.py", *["flow.py"] * 20]
    assert len(parsed) == 22
    assert [name for name, file in parsed if file()] == ["other.py", "steps.py", "flow.py"]


@in_session
async def test_edits_are_seen_in_a_project_that_is_opened_through_a_link(editor):
    real = editor.root.with_name("real")
    write(real, {"pyproject.toml": "", "steps.py": QUIET})
    editor.root.rmdir()
    editor.root.symlink_to(real)
    assert await editor.type("flow.py", FLOW) == []
    write(real, {"steps.py": ASKING})
    await editor.shows("flow.py", ["AWF101"])
    await editor.type("steps.py", QUIET)
    await editor.shows("flow.py", [])
    await editor.type("../real/steps.py", QUIET)
    editor.close("steps.py")
    await editor.type("../real/steps.py", ASKING)
    await editor.shows("flow.py", ["AWF101"])
