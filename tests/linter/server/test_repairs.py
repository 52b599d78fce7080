"""The quick fixes for other frameworks than wfengine."""

import re

import pytest

from tests.linter.real_frameworks import needs_frameworks, run
from tests.linter.support import write
from tests.linter.test_real_frameworks import FAILING, SYMPTOMS

pytestmark = pytest.mark.asyncio(loop_scope="session")

LET_THROUGH = "Let GraphBubbleUp through"
TO_PAY = 'Change "pya" to "pay"'
TO_APPROVED = 'Change "aproved" to "approved"'

PROGRAM = """\
from typing import Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send


class State(TypedDict, total=False):
    approved: bool
    note: str


{}


builder = StateGraph(State)
builder.add_node("review", {})
builder.add_node("pay", lambda state: print("paid"))
builder.add_edge(START, "review")
{}
result = builder.compile().invoke({{"note": "é"}})
print("ended with", result)
"""


def node(body, returns=""):
    return PROGRAM.format(f"def review(state){returns}:\n    {body}", "review", "")


def router(body, path_map="", returns=""):
    edges = f'builder.add_conditional_edges("review", route{path_map})'
    return PROGRAM.format(f"def route(state){returns}:\n    {body}", "lambda state: {}", edges)


# A program, a fix, the changes that it makes, and what only the fixed program prints.
MISSPELT = {
    "goto": (
        node('return Command(update={"note": "é" and "pya"}, goto="pya")'),
        TO_PAY,
        {'goto="pya"': 'goto="pay"'},
        "paid",
    ),
    "goto by a variable, and declared": (
        node(
            "to = 'pya' if state else []\n    return Command(goto=to)",
            ' -> Command[Literal["pya"]]',
        ),
        TO_PAY,
        {"pya": "pay"},
        "paid",
    ),
    "send": (
        router('return [Send("pya", {"note": "pya"})]'),
        TO_PAY,
        {'Send("pya"': 'Send("pay"'},
        "paid",
    ),
    "router": (
        router('return "pya" if state["note"] != "pya" else "review"'),
        TO_PAY,
        {'return "pya"': 'return "pay"'},
        "paid",
    ),
    "result not in the map": (
        router('return "pya"', ', {"pay": "pay"}'),
        TO_PAY,
        {"pya": "pay"},
        "paid",
    ),
    "value of the map": (
        router('return "pya"', ', {"pya": "pya"}'),
        TO_PAY,
        {': "pya"': ': "pay"'},
        "paid",
    ),
    "list of paths": (router('return "pya"', ', ["pya"]'), TO_PAY, {"pya": "pay"}, "paid"),
    "end": (
        router('return "END"', returns=' -> Literal["END"]'),
        'Change "END" to END',
        {'["END"]': '["__end__"]', '"END"': "END", "import START": "import END, START"},
        "ended with",
    ),
    "key": (
        node('return {"aproved": True, "note": "aproved"}'),
        TO_APPROVED,
        {'{"aproved"': '{"approved"'},
        "'approved': True",
    ),
    "key in dict()": (
        node("return Command(update=dict(aproved=True))"),
        TO_APPROVED,
        {"aproved": "approved"},
        "'approved': True",
    ),
    "key that is stored": (
        node('update = {}\n    update["aproved"] = True\n    return update'),
        TO_APPROVED,
        {"aproved": "approved"},
        "'approved': True",
    ),
    "key that is merged in": (
        node("return state | State(aproved=True)"),
        TO_APPROVED,
        {"aproved": "approved"},
        "'approved': True",
    ),
    "key that is put in the state and read back": (
        node('state.update(aproved=True)\n    assert state.get("aproved")\n    return state'),
        TO_APPROVED,
        {"aproved": "approved"},
        "'approved': True",
    ),
    "breakpoint": (
        router('return "pay"').replace("compile()", 'compile(interrupt_before=["pya"])'),
        TO_PAY,
        {"pya": "pay"},
        "ended with",
    ),
}

# Fixtures whose failure on the real framework is known.
FIXTURES = {
    "langgraph_interrupt_swallowed": LET_THROUGH,
    "langgraph_nested_invoke_swallowed": LET_THROUGH,
    "langgraph_hitl_unknown_tool_name": 'Change "delete_files" to "delete_file"',
    "langgraph_goto_plus_static_edge": 'Remove the fixed edge to "deploy"',
    "pydanticai_approval_swallowed": "Let ApprovalRequired through",
    "strands_interrupt_swallowed": "Let InterruptException through",
    "adk_pause_swallowed_by_except": "Catch only Exception",
}


async def fixed(editor, source, title):
    """The text after a fix, which must leave no finding."""
    [found] = await editor.type("graph.py", source)
    text = editor.applied((await editor.actions("graph.py", found))[title])
    assert await editor.type("graph.py", text) == []
    return text


def changed(source, changes):
    for old, new in changes.items():
        assert old in source
        source = source.replace(old, new)
    return source


@pytest.mark.parametrize("name", MISSPELT)
async def test_a_name_is_respelt_only_where_it_has_that_meaning(editor, name):
    source, title, changes, _ = MISSPELT[name]
    assert await fixed(editor, source, title) == changed(source, changes)


@needs_frameworks
@pytest.mark.parametrize("name", MISSPELT)
async def test_a_respelt_graph_does_what_was_meant(editor, name):
    source, title, _, success = MISSPELT[name]
    write(editor.root, {"before.py": source, "after.py": await fixed(editor, source, title)})
    assert success not in run("before.py", editor.root)[1]
    status, printed = run("after.py", editor.root)
    assert (status, success in printed) == (0, True), printed


@needs_frameworks
@pytest.mark.parametrize("name", FIXTURES)
async def test_a_fixed_fixture_is_free_of_its_fault_on_the_real_framework(editor, name):
    text = await fixed(editor, FAILING[name].read_text(encoding="utf-8"), FIXTURES[name])
    write(editor.root, {"fixed.py": text})
    fault, success = SYMPTOMS.get(name, ("FAULT:", "OK:"))
    status, printed = run("fixed.py", editor.root)
    assert status == 0, printed
    assert re.search(success, printed)
    assert not re.search(fault, printed)


IMPORT = "from langgraph.errors import GraphBubbleUp\n"
CLAUSE = {"    except Exc": "    except GraphBubbleUp:\n        raise\n    except Exc"}
SWALLOWING = """\
from langgraph.types import interrupt

def approve(state):
    try:
        return interrupt("Ship it?")
    except KeyError:
        return 1
    except Exception:
        return 2
"""


@pytest.mark.parametrize(
    ("source", "changes"),
    [
        (SWALLOWING, {**CLAUSE, "from lang": f"{IMPORT}from lang"}),
        (IMPORT + SWALLOWING, CLAUSE),
        (SWALLOWING.replace("    try", f"    {IMPORT}    try"), CLAUSE),
        (
            f"{SWALLOWING}def other():\n    {IMPORT}",
            {**CLAUSE, "from langgraph.t": f"{IMPORT}from langgraph.t"},
        ),
        (
            IMPORT.replace("Up", "Up as Pause") + SWALLOWING,
            {"    except Exc": "    except Pause:\n        raise\n    except Exc"},
        ),
        (
            "from langgraph.errors import (\n    NodeInterrupt,\n)\n" + SWALLOWING,
            {**CLAUSE, "    Node": "    GraphBubbleUp,\n    Node"},
        ),
        (
            '"""Approves."""\n'
            + SWALLOWING.replace("from langgraph.types import interrupt\n", "").replace(
                "    try", "    from langgraph.types import interrupt\n    try"
            ),
            {**CLAUSE, "def ": f"{IMPORT}def "},
        ),
        (
            IMPORT + SWALLOWING.replace("    except Exc", "    # Any.\n    except Exc"),
            {"    # Any": "    except GraphBubbleUp:\n        raise\n    # Any"},
        ),
        (
            (IMPORT + SWALLOWING).replace("    ", "\t").replace("\n", "\r\n"),
            {"\texcept Exc": "\texcept GraphBubbleUp:\r\n\t\traise\r\n\texcept Exc"},
        ),
    ],
)
async def test_a_pause_is_let_through_in_the_files_own_style(editor, source, changes):
    assert await fixed(editor, source, LET_THROUGH) == changed(source, changes)


@pytest.mark.parametrize(
    "source",
    [
        "from langgraph.errors import GraphInterrupt\n"
        + SWALLOWING.replace("Exception", "GraphInterrupt"),
        f"{SWALLOWING}GraphBubbleUp = 1\n",
        node('return {"aproved": True, "approved": False}'),
        node("print(TO)\n    return Command(goto=TO)").replace("class ", 'TO = "pya"\nclass '),
    ],
)
async def test_no_repair_is_offered_where_it_could_do_harm(editor, source):
    [found] = await editor.type("graph.py", source)
    assert list(await editor.actions("graph.py", found)) == [f"Add # noqa: {found.code}"]


async def test_a_router_is_mended_in_its_own_file(editor):
    await editor.type("routes.py", 'def route(state):\n    return "pya"\n')
    source = router("pass").replace("def route(state):\n    pass", "from routes import route")
    [found] = await editor.type("graph.py", source)
    action = (await editor.actions("graph.py", found))[f"{TO_PAY} (in routes.py)"]
    await editor.type("routes.py", editor.applied(action))
    await editor.shows("graph.py", [])


@pytest.mark.parametrize(
    ("comment", "left"),
    [
        ("  # noqa: AWF501", ""),
        ("  # noqa: AWF501, E501", "  # noqa: E501"),
        ("  # noqa: E501,AWF501 as it is long", "  # noqa: E501 as it is long"),
        ("  # noqa: AWF501 it was needed", "  # it was needed"),
        ("  # noqa: AWF501  # type: ignore", "  # type: ignore"),
    ],
)
async def test_an_unused_code_is_taken_out_of_its_comment(editor, comment, left):
    write(editor.root, {"pyproject.toml": '[tool.wflint]\nextend-select = ["AWF904"]\n'})
    text = await fixed(editor, f"x = 1{comment}\n", "Remove AWF501 from the comment")
    assert text == f"x = 1{left}\n"
