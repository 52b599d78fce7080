import pytest

from tests.linter.support import run_module, write

pytestmark = pytest.mark.asyncio(loop_scope="session")

IMPORTS = "from wfengine import AgentStep, Workflow\n"
ONE_AT_A_TIME = "Run this foreach one item at a time"
OWN_KEY = "Give each item its own key"
SAFE_KEY = "Repair the key with safe_key"


def step(options, before=""):
    return f'{IMPORTS}{before}a = AgentStep("a", prompt="🚀", output=dict, {options})\n'


def fan_out(options, after="", concurrency="3"):
    return (
        step(options) + f'w = Workflow("w").foreach(a, concurrency={concurrency}).commit(){after}\n'
    )


NESTED = '\nouter = Workflow("outer").foreach(w, concurrency=2).commit()'
IMPORTED = {"Workflow\n": "Workflow, safe_key\n"}
CASES = [
    (fan_out("asks=True"), ONE_AT_A_TIME, {"=3": "=1"}),
    (fan_out("asks=True", concurrency="(int(input()))"), ONE_AT_A_TIME, {"(int(input()))": "1"}),
    (fan_out('resumable="k"'), ONE_AT_A_TIME, {"=3": "=1"}),
    (fan_out('resumable = "k"'), OWN_KEY, {'"k"': 'lambda ctx: f"k-{ctx.index}"'}),
    (fan_out("resumable=True"), OWN_KEY, {"True": 'lambda ctx: f"a-{ctx.index}"'}),
    (
        fan_out('resumable="k"', NESTED),
        OWN_KEY,
        {**IMPORTED, '"k"': "lambda ctx: safe_key(ctx.path)"},
    ),
    (step('resumable="x/y"'), 'Repair the key: "x-y"', {"x/y": "x-y"}),
    (
        step("resumable=True").replace('"a"', '"a:b"'),
        'Repair the key: "a-b"',
        {"True": '"a-b"'},
    ),
    (
        step('resumable=lambda c: f"x/{c.item}"'),
        SAFE_KEY,
        {**IMPORTED, 'f"x/{c.item}"': 'safe_key(f"x/{c.item}")'},
    ),
    (
        step("resumable=key", 'def key(ctx):\n    return f"x/{ctx.item}"\n'),
        SAFE_KEY,
        {**IMPORTED, "=key": "=lambda ctx: safe_key(key(ctx))"},
    ),
    (
        step("resumable=KEY", 'KEY = "x/y"\n')
        .replace("AgentStep, Workflow", "(\n    AgentStep,\n)")
        .replace("\n", "\r\n"),
        SAFE_KEY,
        {"from": "from wfengine import safe_key\r\nfrom", "=KEY": "=safe_key(KEY)"},
    ),
    (
        step("resumable=KEY", 'KEY = "x/y"\n').replace(
            IMPORTS, '"""\nfrom wfengine import *\n"""\nif True:\n    ' + IMPORTS
        ),
        SAFE_KEY,
        {"if True": "from wfengine import safe_key\nif True", "=KEY": "=safe_key(KEY)"},
    ),
    (
        step("resumable=KEY", 'KEY = "x/y"\n').replace(
            "AgentStep, Workflow", "(  # not safe_key\n    AgentStep,\n)"
        ),
        SAFE_KEY,
        {"from": "from wfengine import safe_key\nfrom", "=KEY": "=safe_key(KEY)"},
    ),
    (fan_out("asks=True", concurrency="  # why\n    3"), ONE_AT_A_TIME, {" 3)": " 1)"}),
    (fan_out("asks=True"), "Add # noqa: AWF101", {"commit()": "commit()  # noqa: AWF101"}),
    (
        fan_out("asks=True", "  # noqa:E501, F401 - it is long"),
        "Add AWF101 to the # noqa comment",
        {"F401": "F401, AWF101"},
    ),
    (
        fan_out("asks=True").replace(".commit", " \\\n    .commit"),
        "Add # noqa: AWF101",
        {"commit()": "commit()  # noqa: AWF101"},
    ),
    (
        step('resumable="x/y", instructions="""\nBe brief."""'),
        "Add # noqa: AWF201",
        {'""")': '""")  # noqa: AWF201'},
    ),
]


@pytest.mark.parametrize(("source", "title", "changes"), CASES, ids=[case[1] for case in CASES])
async def test_a_fix_changes_only_what_it_must_and_leaves_no_finding(
    editor, source, title, changes
):
    found, *_ = await editor.type("flow.py", source)
    fixed = editor.applied((await editor.actions("flow.py", found))[title])
    for old, new in changes.items():
        source = source.replace(old, new)
    assert fixed == source
    assert await editor.type("flow.py", fixed) == []


async def test_a_key_is_fixed_in_the_steps_own_file_and_the_workflow_commits(editor):
    flow = IMPORTS + 'from steps import a\nWorkflow("w").foreach(a, concurrency=2).commit()\n'
    write(editor.root, {"flow.py": flow})
    await editor.type("steps.py", step('resumable="k"'))
    [found] = await editor.open("flow.py")
    fixed = editor.applied((await editor.actions("flow.py", found))[f"{OWN_KEY} (in steps.py)"])
    await editor.type("steps.py", fixed)
    await editor.shows("flow.py", [])
    write(editor.root, {"steps.py": fixed})
    assert run_module("flow", cwd=editor.root).returncode == 0


async def test_a_repaired_key_does_not_join_another_conversation(editor):
    source = step('resumable="x/y"', 'b = AgentStep("b", prompt="Go.", resumable="X-y")\n')
    [found] = await editor.type("flow.py", source)
    repair, _ = await editor.actions("flow.py", found)
    assert repair.startswith('Repair the key: "x-y~')


@pytest.mark.parametrize(
    "options", ['**{"resumable": "x/y"}', 'resumable="x/y" if input() else False']
)
async def test_a_key_that_cannot_be_edited_safely_is_left_alone(editor, options):
    [found] = await editor.type("flow.py", step(options))
    assert list(await editor.actions("flow.py", found)) == ["Add # noqa: AWF201"]


@pytest.mark.parametrize("text", ['"Add # noqa: E501."', '"""Add # noqa: E501.\n"""'])
async def test_a_noqa_in_a_string_is_left_alone(editor, text):
    [found] = await editor.type("flow.py", step(f'resumable="x/y", instructions={text}'))
    assert list(await editor.actions("flow.py", found)) == ['Repair the key: "x-y"']
