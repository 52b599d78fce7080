"""Code on another framework is evaluated only where its text leads to a sign of a fault."""

import textwrap

import pytest

from tests.linter.support import write
from wflint.checker import Checker
from wflint.frameworks import OTHER_FRAMEWORKS
from wflint.source.project import Files, Project

ASKS = """\
from langgraph.types import interrupt as pause


def ask(question):
    return pause(question)


def shout(text):
    return text.upper()
"""
SWALLOWS = (
    "def node(state):\n    try:\n        return {}('Go?')\n    except Exception:\n        pass\n"
)
PADDING = "".join(f"def filler_{n}(x):\n    return x + {n}\n" for n in range(1_000))


def suspects(folder, files):
    write(folder, files)
    project, path = Project(Files({}), (folder,), OTHER_FRAMEWORKS), str(folder / "main.py")
    return project.suspect_names(path) if project.may_hold_workflow(path) else set()


def codes(folder, files):
    write(folder, files)
    return [finding.code for finding in Checker().check(folder / "main.py", (folder,))]


@pytest.mark.parametrize(("name", "expected"), [("ask", {"node"}), ("shout", set())])
def test_only_a_name_that_pauses_makes_its_user_a_suspect(tmp_path, name, expected):
    main = "from asks import ask, shout\n" + SWALLOWS.format(name) + "def other():\n    pass\n"
    assert suspects(tmp_path, {"asks.py": ASKS, "main.py": main}) == expected


def test_a_mention_in_prose_leads_nowhere(tmp_path):
    main = 'from asks import shout\n"""Does not ask."""\n' + SWALLOWS.format("shout")
    main += "    # No need to ask.\n"
    assert suspects(tmp_path, {"asks.py": ASKS, "main.py": main}) == set()


@pytest.mark.parametrize(
    "files",
    [
        {"lib.py": ASKS + PADDING},
        {"lib.py": ASKS.replace("\n", "\r\n")},
        {"lib.py": "\ufeff" + ASKS.replace("    ", "\t")},
        {"lib/__init__.py": "from .asks import *\n", "lib/asks.py": ASKS},
        {
            "lib/__init__.py": "from .asks import query as ask\n",
            "lib/asks.py": ASKS.replace("def ask", "def query"),
        },
        {
            "lib.py": "from langgraph.types import interrupt\n"
            "class Desk:\n  @staticmethod\n  def put(question):\n    return interrupt(question)\n"
            "ask = Desk().put\n"
        },
    ],
    ids=["large", "crlf", "bom-and-tabs", "star", "renamed", "method"],
)
def test_a_pause_is_followed_however_it_is_handed_on(tmp_path, files):
    main = "from lib import ask as confirm\n" + SWALLOWS.format("confirm")
    assert codes(tmp_path, {**files, "main.py": main}) == ["AWF501"]


def test_a_pause_is_followed_through_an_attribute(tmp_path):
    main = "from asks import ask\nclass Agent:\n    def __init__(self):\n        self.put = ask\n"
    main += textwrap.indent(SWALLOWS.format("state.put"), "    ")
    assert codes(tmp_path, {"asks.py": ASKS, "main.py": main}) == ["AWF501"]


def test_modules_that_import_each_other_are_followed(tmp_path):
    files = {
        "lib/__init__.py": "from .inner import ask\n",
        "lib/inner/__init__.py": "import lib\n" + ASKS,
        "main.py": "from lib import ask\n" + SWALLOWS.format("ask"),
    }
    assert codes(tmp_path, files) == ["AWF501"]


def test_a_graph_that_no_rule_cares_for_is_still_outlined(tmp_path):
    main = (
        "from langgraph.graph import StateGraph\n"
        'graph = StateGraph(dict).add_node("a", dict).set_entry_point("a").compile()\n'
    )
    assert suspects(tmp_path, {"main.py": main}) == set()
    assert Checker().outline(tmp_path / "main.py", (tmp_path,)).variables
