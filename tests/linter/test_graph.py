import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.linter.support import CLEAN, ROOT, write
from wflint.graph import FORMATS, render
from wflint.graph.drawing import Drawing
from wflint.outline import Edge, Part
from wflint.text import printable

STEPS = """\
from wfengine import AgentStep

def agent(name, key):
    return AgentStep(name, prompt="Go.", resumable=key)

chat = AgentStep("chat", prompt="Go.", output=dict, asks=True)
good = agent("good", "lead")
bad = agent("bad", "a/b")
unused = AgentStep("unused", prompt="Go.", asks=True)
"""
FLOW = """\
from elsewhere import audit
from steps import bad, chat, good
from wfengine import AgentStep, Workflow

inner = Workflow("per:file").then(chat).commit()
flow = Workflow("main").then(good).then(bad).foreach(inner, concurrency=3).then(audit).commit()
spare = AgentStep("spare", prompt="Go.", asks=True)
nothing = Workflow("empty").commit()
"""


def node(name, kind="node", **fields):
    return Part(kind, name, name, None, **fields)


CYCLE = node(
    "g",
    "graph",
    children=(node("a"), node("end")),
    edges=(Edge("START", "a"), Edge("a", "end"), Edge("end", "a", "again"), Edge("end", "END")),
)


@pytest.fixture
def graph(project, wflint):
    write(project, {"steps.py": STEPS, "flow.py": FLOW})
    return lambda *arguments: wflint("graph", *arguments)


def faults(part):
    own = [(part["name"], finding["code"]) for finding in part["findings"]]
    return own + [fault for child in part["children"] for fault in faults(child)]


def test_the_tree_carries_every_mark(graph):
    status, out, _ = graph("flow.py:flow")
    assert status == 0
    assert re.sub(r"(AWF\d+):.* \(", r"\1 (", out).splitlines() == [
        "workflow main",
        '├── agent good  [key: "lead"]',
        '├── agent bad  [key: "a/b"]',
        "│   ! error AWF201 (steps.py:4:42)",
        "├── foreach foreach-1  [overlap: runs 3 items at once]",
        "│   ! error AWF101 (flow.py:6:46)",
        "│   └── workflow per:file",
        "│       └── agent chat  [isolated]  [pauses: questions]",
        "└── unknown  [`from elsewhere import audit` comes from outside the project]",
    ]


def test_each_finding_is_on_its_part_or_listed_apart(graph):
    document = json.loads(graph("flow.py", "--format=json").out)
    assert [faults(workflow) for workflow in document["workflows"]] == [
        [("bad", "AWF201"), ("foreach-1", "AWF101")],
        [("empty", "AWF401")],
    ]
    assert [finding["code"] for finding in document["other_findings"]] == ["AWF104"]


@pytest.mark.parametrize("format_name", FORMATS)
def test_every_format_shows_every_finding(graph, format_name):
    out = graph("flow.py", f"--format={format_name}").out
    assert sorted(re.findall(r"AWF\d+", out)) == ["AWF101", "AWF104", "AWF201", "AWF401"]


def test_a_fault_of_a_call_to_an_imported_factory_is_on_the_step_that_it_makes(graph, project):
    source = (
        "from steps import agent\nfrom wfengine import Workflow\n"
        'flow = Workflow("w").then(agent("x", "x")).then(agent("y", "?"), name="z").commit()\n'
    )
    write(project, {"flow.py": source})
    (workflow,) = json.loads(graph("flow.py", "--format=json").out)["workflows"]
    assert faults(workflow) == [("z", "AWF201")]


def test_each_workflow_of_a_factory_is_drawn_once(graph, project):
    source = (
        "from steps import chat\nfrom wfengine import Workflow\n"
        "def each(name, n):\n    return Workflow(name).foreach(chat, concurrency=n).commit()\n"
        'narrow, wide = each("w", 1), each("w", 3)\n'
        'outer = Workflow("outer").then(each("inner", 1), name="renamed").commit()\n'
    )
    write(project, {"flow.py": source})
    workflows = json.loads(graph("flow.py", "--format=json").out)["workflows"]
    assert [(each["name"], faults(each)) for each in workflows] == [
        ("w", []),
        ("w", [("foreach-1", "AWF101")]),
        ("outer", []),
    ]


def test_a_builder_that_is_never_committed_is_drawn_once(wflint):
    out = wflint("graph", str(ROOT / "fixtures/empty/constructs.py")).out
    assert out.count("workflow later") == 1


def test_a_fan_out_that_one_call_makes_has_its_finding_once(wflint):
    file = ROOT / "fixtures/arms-share-key/adk_shared_interrupt_id_bad.py"
    (workflow,) = json.loads(wflint("graph", str(file), "--format=json").out)["workflows"]
    assert faults(workflow) == [("approve", "AWF702")]


def test_a_langgraph_graph_takes_its_variables_name(graph, project):
    source = (
        "from langgraph.graph import START, StateGraph\n"
        "def build(name):\n"
        "    return StateGraph(dict).add_node(name, dict).add_edge(START, name).compile()\n"
        'sales, support = build("sell"), build("help")\nbuild("idle")\n'
    )
    write(project, {"flow.py": source})
    headings = re.findall("^graph.*", graph("flow.py").out, re.MULTILINE)
    assert headings == ["graph sales", "graph support", "graph"]


def test_a_fault_under_a_condition_is_on_its_construct(wflint):
    out = wflint("graph", str(ROOT / "fixtures/follows/conditions.py:j"), "--format=json").out
    assert faults(json.loads(out)["workflows"][0]) == [("parallel-1", "AWF101")]


def test_a_suppressed_finding_is_not_drawn(graph, project):
    write(project, {"flow.py": FLOW.replace("(audit).commit()", "(audit).commit()  # noqa")})
    assert "AWF101" not in graph("flow.py").out


@pytest.mark.parametrize("name", ["inner", "per:file"])
def test_a_name_is_a_variable_or_a_workflows_own(graph, name):
    assert graph(f"flow.py:{name}").out == (
        "workflow per:file\n└── agent chat  [pauses: questions]\n"
    )


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("flow.py:flw", 'no workflow "flw"; the file has "inner", "flow"'),
        ("missing.py:flow", "no such file"),
        (".:flw", 'no workflow "flw"; the folder has'),
        ("clean.py", "clean.py: no workflow found"),
        ("broken.py", "broken.py: the file cannot be checked"),
    ],
)
def test_no_picture_is_an_error_that_names_the_cause(graph, project, target, cause):
    write(project, {"clean.py": CLEAN, "broken.py": FLOW + "def ("})
    status, out, err = graph(target)
    assert (status, out) == (2, "")
    assert cause in err


def test_edges_are_drawn_in_every_format():
    drawing = Drawing([CYCLE], {})
    assert re.findall(r"\w+ -> .*", render("tree", drawing)) == [
        "START -> a",
        "a -> end",
        "end -> a  [again]",
        "end -> END",
    ]
    (workflow,) = json.loads(render("json", drawing))["workflows"]
    assert tuple(Edge(**edge) for edge in workflow["edges"]) == CYCLE.edges
    assert [line.strip() for line in render("mermaid", drawing).splitlines()[3:11]] == [
        'n2["node a"]',
        'n3["node end"]',
        'n4(["START"])',
        "n4 --> n2",
        "n2 --> n3",
        'n3 -->|"again"| n2',
        'n5(["END"])',
        "n3 --> n5",
    ]


@pytest.mark.parametrize(("kind", "arrows"), [("sequence", 1), ("branch", 0), ("team", 0)])
def test_arrows_claim_only_an_order_that_is_known(kind, arrows):
    part = node("p", kind, children=(node("a"), node("b")))
    assert render("mermaid", Drawing([part], {})).count("-->") == arrows


@given(st.text().map(lambda text: f"{text}."))
@example('"] --> x["<b>`*a*` _b_ $$c$$ fa:fa-car %% #35; direction LR \n\x1b[2J [red]:smile:')
def test_a_name_stays_text(name):
    drawing, shown = Drawing([node(name)], {}), f"node {printable(name)}"
    assert render("tree", drawing) == f"{shown}\n"
    label = re.fullmatch(r'flowchart TB\n  n1\["(.*)"\]\n', render("mermaid", drawing))[1]
    decoded = re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label)
    assert decoded.replace("\N{WORD JOINER}", "") == shown
    assert not re.search(r"\$\$|\\n|:fa-", decoded)
    assert not re.search(r'["<>`*$:%#&\\[]|\b_[^_]|direction ', re.sub(r"#\d+;", "x", label))


def test_the_docs_show_the_real_mermaid(wflint, monkeypatch):
    monkeypatch.chdir(ROOT)
    out = wflint("graph", "examples/swallowed_pause.py", "--format=mermaid").out
    assert f"\n{out}```" in (ROOT / "docs/graph.md").read_text("utf-8")
