"""A large file on another framework has each long function parsed only when it is run."""

import pytest

from tests.linter.support import ROOT, write
from tests.linter.test_fixtures import CASES, expected, found, isolated_copy
from wflint.checker import Checker
from wflint.source import abridge, syntax
from wflint.source.file import SourceFile
from wflint.source.limits import MAX_TOKENS
from wflint.source.parse import parse

SWALLOWS = """\
from langgraph.types import interrupt


def node(state):
    try:
        return interrupt("Go?")
    except Exception:
        return None
"""
LONG_BODY = "".join(f"    name_{n} = x + {n}\n" for n in range(200))
AWKWARD = '''\
def dedented_bracket(a):
    return call(
a,
    )
def dedented_string(a):
    return """
def not_a_function(): pass
""" + a
def continued(a):
    return a + \\
1
def one_line(a): return a
def header(a: dict = {"k": ":"}, b=lambda: 1) -> "x:y":  # c:
# A comment at the margin.
    return f"{a!r:>{b}}"
class Tabs:
\tasync def method(self):
\t\tself.a = await self.b()
\t\tdef inner(): yield 1
\tdef last(self):
\t\t"é 🙂"; return self.a'''


@pytest.fixture
def every_body_omitted(monkeypatch):
    monkeypatch.setattr(abridge, "_MIN_FILE_CHARACTERS", 0)
    monkeypatch.setattr(abridge, "_MIN_WORDS", 0)


def statements(node):
    """Without what a body that was left out widens: sets of names, and a class's last offset."""
    if isinstance(node, syntax.Class):
        node = node._replace(at=node.at.start)
    if isinstance(node, tuple | abridge.LazyBlock):
        return type(node) if isinstance(node, syntax.Usage) else [*map(statements, node)]
    return node


def lint(folder, text):
    write(folder, {"main.py": text})
    return [finding.code for finding in Checker().check(folder / "main.py", (folder,))]


@pytest.mark.parametrize(
    "text",
    [AWKWARD, (ROOT / "wflint/source/project.py").read_text(encoding="utf-8")],
    ids=["awkward", "ordinary"],
)
def test_a_body_parsed_late_is_the_same(text, every_body_omitted):
    file = SourceFile(ROOT / "main.py", text)
    lazy, whole = parse(file, lazily=True), parse(file)
    assert lazy.size < whole.size
    assert statements(lazy.body) == statements(whole.body)


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if case.name.startswith(("langgraph", "agno", "adk"))],
    ids=lambda case: f"{case.parent.name}/{case.name}",
)
def test_findings_are_the_same(case, tmp_path, every_body_omitted):
    case = isolated_copy(case, tmp_path)
    assert found(case) == expected(case)


def test_functions_that_are_not_run_do_not_count_towards_the_limit(tmp_path):
    filler = "".join(f"def filler_{n}(x):\n{LONG_BODY}" for n in range(MAX_TOKENS // 1_000))
    graph = "from langgraph.graph import StateGraph\nStateGraph(dict).add_node(node)\n"
    assert lint(tmp_path, SWALLOWS + filler + graph) == ["AWF501"]
    assert lint(tmp_path, f"import wfengine\n{filler}") == ["AWF001"]


def test_a_syntax_error_outside_the_bodies_is_reported(tmp_path):
    filler = "".join(f"def filler_{n}(x):\n{LONG_BODY}" for n in range(5))
    assert lint(tmp_path, f"{SWALLOWS}{filler}x = = 1\n") == ["AWF001"]
