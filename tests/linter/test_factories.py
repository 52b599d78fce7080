"""A graph that a factory makes for another file is described once, and no fault is lost by that."""

from tests.linter.support import codes, write
from wflint.facts.workflows import Workflow
from wflint.session import Session

FACTORY = """
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

def ask(state):
    return {"answer": interrupt("Ship it?")}

def build(%s):
    builder = StateGraph(dict).add_node("ask", ask).add_edge(START, "ask")
    return builder.add_edge("ask", %s).compile(InMemorySaver())
"""
CALLER = """
from factory import build

def start(thread):
    return build(%s).invoke({}, {"configurable": {"thread_id": thread}})
"""


def describing_files(project):
    facts = Session().facts(project / "caller.py")
    return {each.where.origin.name for each in facts.of(Workflow)}


def test_a_caller_that_gives_nothing_leaves_the_graph_to_its_own_file(project, check):
    write(project, {"factory.py": FACTORY % ("", '"shop"'), "caller.py": CALLER % ""})
    assert describing_files(project) == {"factory.py"}
    assert codes(check("--select=AWF511").out) == ["AWF511"]


def test_a_fault_that_rests_on_the_callers_argument_is_found(project, check):
    write(project, {"factory.py": FACTORY % ("last", "last"), "caller.py": CALLER % '"shop"'})
    assert codes(check("--select=AWF511").out) == ["AWF511"]


def test_a_fault_that_rests_on_a_global_which_the_caller_sets_is_found(project, check):
    caller = 'import factory\nfactory.LAST = "shop"\ngraph = factory.build()\n'
    write(project, {"factory.py": 'LAST = "ask"' + FACTORY % ("", "LAST"), "caller.py": caller})
    assert codes(check("--select=AWF511").out) == ["AWF511"]


def test_the_caller_of_an_excluded_factory_describes_the_graph(project):
    settings = '[tool.wflint]\nexclude = ["factory.py"]\n'
    write(project, {"factory.py": FACTORY % ("", '"ask"'), "caller.py": CALLER % ""})
    write(project, {"pyproject.toml": settings})
    assert describing_files(project) == {"caller.py"}
