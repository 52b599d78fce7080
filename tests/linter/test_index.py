"""Which definitions the index finds, and that reading few files never changes that."""

import json
import os
import textwrap

import pytest

from tests.linter.support import write
from wflint.index import Basis, FrontEnd, Index, Revision, Words, build_index, summarise
from wflint.session.imports import import_graph
from wflint.source.file import read_bytes
from wflint.source.imports import Resolver

GRAPH_WORDS = Words(
    {"interrupt", "StateGraph", "agent"},
    {"configurable"},
    {"thread"},
    {"invoke"},
    agents={"agent"},
    agent_options={"checkpointer"},
)
FRONT_ENDS = [
    FrontEnd("graphs", ("langgraph",), lambda: GRAPH_WORDS),
    FrontEnd("adk", ("google.adk",), lambda: Words({"Agent"}, set())),
]
ASKS = """\
from langgraph.types import interrupt
def ask(question):
    return interrupt(question)
def shout(text):
    return text.upper()
"""
GRAPH = "from langgraph.graph import StateGraph\n"
DESK = """\
from langgraph.types import interrupt
class Desk:
    def put(self, question):
        return interrupt(question)
    def tidy(self):
        pass
"""


class Indexed:
    def __init__(self, folder, files):
        write(folder, {name: dedent(content) for name, content in files.items()})
        self.folder, self.summarised = folder, set()
        self.revision = self.build(read_bytes, self.summarised)
        self.index = self.revision.index
        # Each file is given every word that could make the prefilter choose it.
        whole = self.build(lambda path: b"import langgraph\n" + read_bytes(path), set())
        assert whole.index == self.index

    def build(self, read, summarised):
        def summaries(paths):
            summarised.update(map(self.name, paths))
            made = [summarise(read_bytes(p), is_notebook=p.endswith(".ipynb")) for p in paths]
            assert json.loads(json.dumps(made)) == made
            return made

        def listing(folder):
            return os.listdir(folder) if os.path.isdir(folder) else ()

        resolver = Resolver(listing, lambda _: [str(self.folder)], ["langgraph", "google.adk"])
        paths = [str(path) for path in self.folder.rglob("*") if path.is_file()]
        imports = import_graph(paths, resolver, read_bytes)
        built = json.dumps(build_index(imports, FRONT_ENDS, resolver, read, summaries))
        index, basis = json.loads(built)
        return Revision(Index(*index), Basis(*basis), resolver)

    def name(self, path):
        return os.path.relpath(path, self.folder).replace(os.sep, "/")

    def reaching(self, name="main.py"):
        return self.index.reaching(str(self.folder / name))

    def writers(self, reader, name):
        found = self.index.writers(str(self.folder / reader), name)
        return [(self.name(path), function) for path, function in found]


def dedent(content):
    return textwrap.dedent(content) if isinstance(content, str) else content


@pytest.fixture
def indexed(tmp_path):
    return lambda files: Indexed(tmp_path, files)


WAYS_TO_NAME = {
    "alias": ({}, "from langgraph.types import interrupt as stop", "stop(1)"),
    "module alias": ({}, "import langgraph.types as t", "t.interrupt(1)"),
    "whole package": ({}, "import langgraph", "langgraph.types.interrupt(1)"),
    "dotted package": ({}, "from google import adk", "adk.Agent()"),
    "star": ({}, "from langgraph.types import *", "interrupt(1)"),
    "getattr": ({}, "from langgraph import types", "getattr(types, 'interrupt')(1)"),
    "import in the function": ({"lib.py": ASKS}, "", "from lib import ask; ask(1)"),
    "re-exported root": ({"lib.py": ASKS}, "from lib import interrupt", "interrupt(1)"),
    "re-exported star": (
        {"lib.py": "from langgraph.types import *"},
        "from lib import interrupt",
        "interrupt(1)",
    ),
    "re-exported module": (
        {"lib.py": "from langgraph import types"},
        "from lib import types",
        "types.interrupt(1)",
    ),
    "star of a star": (
        {"lib/__init__.py": "from .asks import *", "lib/asks.py": ASKS},
        "from lib import *",
        "ask(1)",
    ),
    "renamed on the way": (
        {"lib/__init__.py": "from .asks import ask as query", "lib/asks.py": ASKS},
        "import lib",
        "lib.query(1)",
    ),
    "module passed on": (
        {"asks.py": ASKS, "lib.py": "import asks"},
        "from lib import asks",
        "asks.ask(1)",
    ),
    "module renamed on the way": (
        {"pkg/asks.py": ASKS, "lib.py": "from pkg import asks as people"},
        "from lib import people",
        "people.ask(1)",
    ),
    "submodule of a package": (
        {"pkg/__init__.py": "", "pkg/a.py": ASKS},
        "import pkg",
        "pkg.a.ask(1)",
    ),
    "submodule of a folder": ({"pkg/a.py": ASKS, "pkg/b.py": ""}, "import pkg.b", "pkg.a.ask(1)"),
    "relative": (
        {"pkg/__init__.py": ASKS, "pkg/a.py": "from . import ask\ndef b(): ask(1)"},
        "from pkg.a import b",
        "b()",
    ),
    "circle": (
        {
            "lib/__init__.py": "from .inner import ask",
            "lib/inner/__init__.py": f"import lib\n{ASKS}",
        },
        "from lib import ask",
        "ask(1)",
    ),
    "twenty imports away": (
        {"m0.py": f"{ASKS}f0 = ask"}
        | {f"m{n + 1}.py": f"import m{n}\ndef f{n + 1}(): m{n}.f{n}()" for n in range(20)},
        "from m20 import f20",
        "f20()",
    ),
    "name outside ASCII": (
        {"é.py": ASKS.replace("ask", "frag_ü")},
        "from é import frag_ü",
        "frag_ü(1)",
    ),
    "registry": (
        {"lib.py": f"{ASKS}TOOLS = {{}}\nTOOLS['a'] = ask"},
        "from lib import TOOLS",
        "TOOLS[1]()",
    ),
    "root key": ({"lib.py": GRAPH}, "", "run({'configurable': {}})"),
    "root keyword": ({"lib.py": GRAPH}, "", "run(dict(configurable={}))"),
    "instance": ({"lib.py": f"{DESK}desk = Desk()"}, "from lib import desk", "desk.put(1)"),
    "bound method": ({"lib.py": f"{DESK}put = Desk().put"}, "from lib import put", "put(1)"),
    "factory": (
        {"lib.py": f"{DESK}def make():\n    d = Desk()\n    return d"},
        "from lib import make",
        "make().put(1)",
    ),
    "subclass": (
        {
            "lib.py": DESK,
            "sub.py": "import lib\nclass Sub(lib.Desk):\n    def go(self): self.put(1)",
        },
        "from sub import Sub",
        "Sub().go()",
    ),
    "used by the base class": (
        {
            "base.py": "class Base:\n    def go(self): self.put(1)",
            "lib.py": "from base import Base\n" + DESK.replace("Desk", "Desk(Base)"),
        },
        "from lib import Desk",
        "Desk().go()",
    ),
    "held by another object": (
        {"lib.py": f"{DESK}class Office:\n    def __init__(self): self.desk = Desk()"},
        "from lib import Office",
        "Office().desk.put(1)",
    ),
    "constructor": ({"lib.py": DESK.replace("put", "__init__")}, "from lib import Desk", "Desk(1)"),
    "called instance": (
        {"lib.py": DESK.replace("put", "__call__") + "d = Desk()"},
        "from lib import d",
        "d(1)",
    ),
    "global set later": (
        {"lib.py": f"{GRAPH}g = None\ndef start():\n    global g\n    g = StateGraph()"},
        "import lib",
        "lib.g.invoke()",
    ),
    "global set from outside": (
        {
            "lib.py": "g = None\ndef get(): return g",
            "app.py": f"{GRAPH}import lib\nlib.g = StateGraph()",
        },
        "from lib import get",
        "get().invoke()",
    ),
    "global set by a setter": (
        {
            "lib.py": "def put(x):\n    global g\n    g = x\ndef get(): return g",
            "app.py": f"{GRAPH}from lib import put\ndef start(): put(StateGraph())",
        },
        "from lib import get",
        "get().invoke()",
    ),
    "registered by a decorator": (
        {
            "lib.py": "ALL = []\ndef keep(f): ALL.append(f)",
            "asks.py": "from lib import keep\n" + ASKS.replace("def ask", "@keep\ndef ask"),
        },
        "from lib import ALL",
        "ALL[0]()",
    ),
    "app.state": (
        {"app.py": f"{GRAPH}def f(app):\n  b = StateGraph()\n  app.state.flow = b.compile()"},
        "",
        "request.app.state.flow.invoke()",
    ),
    "session": (
        {"app.py": f"{GRAPH}import cl\ndef start(): cl.user_session.set('flow', StateGraph())"},
        "import cl",
        "cl.user_session.get('flow').invoke()",
    ),
    "generic": ({"lib.py": ASKS.replace("ask(", "ask[T: int](")}, "from lib import ask", "ask(1)"),
    "newer syntax": (
        {"lib.py": ASKS.replace("interrupt(question)", 'f"{interrupt("a")}"')},
        "from lib import ask",
        "ask(1)",
    ),
}


@pytest.mark.parametrize(("files", "head", "use"), WAYS_TO_NAME.values(), ids=WAYS_TO_NAME)
def test_a_function_reaches_however_it_gets_there(indexed, files, head, use):
    main = f"{head}\ndef user(request):\n    {use}\ndef other(request):\n    return request.url\n"
    assert indexed({**files, "main.py": main}).reaching() == {"user"}


def test_headers_and_nested_functions_count(indexed):
    main = """\
        from lib import ask
        @ask
        def decorated():
            def inner(): ...
        def default(ask=ask): ...
        def annotated(a: "list[ask]"): ...
        def shadowed(ask): ask()
        def documented():
            "ask"  # ask()
        """
    found = indexed({"lib.py": ASKS, "main.py": main}).reaching()
    assert found == {"decorated", "inner", "default", "annotated"}


def test_naming_a_class_only_carries(indexed):
    main = """\
        from lib import Desk
        Dep = Annotated[Desk, Depends(Desk)]
        def asks(desk: Dep): desk.put(1)
        def tidies(desk: Dep): desk.tidy()
        def unrelated(queue): queue.put(1)
        """
    assert indexed({"lib.py": DESK, "main.py": main}).reaching() == {"asks"}


def test_only_an_attribute_that_holds_something_makes_its_readers_reach(indexed):
    main = f"""\
        {GRAPH}
        class Service:
            def __init__(self):
                self.graph = StateGraph()
                self.count = 0
            def run(self): self.graph.invoke()
            def size(self): return self.count
        """
    assert indexed({"main.py": main}).reaching() == {"__init__", "run"}


def test_files_that_cannot_matter_are_not_parsed(indexed):
    project = indexed(
        {
            "lib.py": ASKS,
            "main.py": "from lib import ask\nask(1)",
            "loud.py": "from lib import shout",
            "other.py": "ask = 'langgraphs'",
        }
    )
    assert project.summarised == {"lib.py", "main.py"}
    assert list(map(project.name, project.index.roots)) == ["lib.py", "main.py"]
    assert project.index.front_ends == ["graphs"]


def test_a_root_key_needs_its_front_end(indexed):
    project = indexed({"main.py": "# import langgraph\ndef f(): return {'configurable': 1}"})
    assert project.index == Index([], {}, {}, {}, {})


def test_two_applications_do_not_share_their_state(indexed):
    start = f"{GRAPH}def start(app): app.state.flow = StateGraph()\n"
    reads = "def chat(request): request.app.state.flow.invoke()\n"
    project = indexed(
        {
            "one/app.py": start,
            "one/routes.py": reads,
            "two/app.py": f"import shared\n{start}",
            "two/test_app.py": f"import shared\n{start}",
            "shared.py": reads,
        }
    )
    assert project.writers("one/routes.py", "flow") == [("one/app.py", "start")]
    assert project.writers("shared.py", "flow") == [("two/app.py", "start")]
    assert project.writers("two/test_app.py", "flow") == [("two/test_app.py", "start")]


def test_users_are_found_under_an_alias(indexed):
    project = indexed({"lib.py": ASKS, "main.py": "from lib import ask as q\ndef f(): q(1)"})
    assert project.index.users("ask") == ((str(project.folder / "main.py"), "f"),)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (f"{GRAPH}def unused():\n    x = = 1", "syntax error"),
        ("from langgraph.graph import (\n    StateGraph,\nx = 1", "syntax error"),
        ("from langgraph.graph import", "syntax error"),
        ("print 'a'\nfrom lib import ask", "syntax error"),
        (f"{GRAPH}def f[T U](): ...", "syntax error"),
        (GRAPH.encode("utf-16"), "encoding"),
        ("print 'a'  # import langgraph", None),
        ('print "a"\n"""\nimport langgraph\n"""', None),
        ("print 'a'\nfrom lib import shout  # ask", None),
    ],
)
def test_a_broken_file_is_listed_if_it_matters(indexed, content, reason):
    project = indexed({"lib.py": ASKS, "main.py": content})
    found = {project.name(path): each[0] for path, each in project.index.unreadable.items()}
    assert list(found) == (["main.py"] if reason else [])
    assert reason is None or reason in found["main.py"]


def test_a_notebook_is_indexed_by_its_code(indexed):
    cells = ["%pip install x\nimport os", "\nfrom lib import (\nask)\ndef f(): ask(1)"]
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    assert indexed({"lib.py": ASKS, "a.ipynb": json.dumps(notebook)}).reaching("a.ipynb") == {"f"}


HELD = GRAPH + "graph = StateGraph(dict).compile()\n"
SERVICE = """\
class Service:
    def chat(self, text):
        return self.send(text)
    def send(self, text):
        return self.graph.invoke(text)
    def size(self):
        return 1
"""


def test_a_function_that_holds_a_graph_reaches_only_if_it_may_run_it(indexed):
    main = """\
        from graphs import graph
        from services import Service
        service = Service(graph)
        def runs(): graph.invoke(1)
        def has_it_run(): service.chat("hi")
        def measures(): service.size()
        def passes_on(): return graph
        def runs_that(): passes_on().invoke(1)
    """
    found = indexed({"graphs.py": HELD, "services.py": SERVICE, "main.py": main})
    assert found.reaching() == {"runs", "has_it_run", "runs_that"}


def test_a_registry_of_callbacks_makes_only_those_reach_that_may_call_one(indexed):
    main = """\
        import asyncio
        from asks import ask
        HOOKS = {"ask": ask}
        hook = ask
        def by_key(name): HOOKS[name]()
        def by_a_local(name):
            chosen = HOOKS[name]
            chosen()
        async def on_a_thread(): await asyncio.to_thread(hook)
        def lists(): return sorted(HOOKS)
        def counts(): print(len(HOOKS))
    """
    found = indexed({"asks.py": ASKS, "main.py": main})
    assert found.reaching() - {""} == {"by_key", "by_a_local", "on_a_thread"}


def test_an_option_counts_where_it_is_made_and_where_a_run_may_take_it(indexed):
    main = GRAPH + dedent("""\
        def option(): return {"thread": 1}
        def shows(): print(option())
        def runs(given): given.invoke(1, option())
    """)
    assert indexed({"main.py": main}).reaching() == {"option", "runs"}


def test_only_a_store_of_something_that_matters_has_writers(indexed):
    main = HELD + dedent("""\
        def start(app):
            app.state.graph = graph
            app.state.title = app.state.name
            app.state.answer = graph.invoke(1)
    """)
    found = indexed({"main.py": main})
    written = [name for name in ("graph", "title", "answer") if found.writers("main.py", name)]
    assert written == ["graph"]


def test_a_test_that_names_no_root_is_not_read(indexed):
    files = {"main.py": ASKS, "test_a.py": "from langgraph.types import Send", "test_b.py": ASKS}
    assert indexed(files).summarised == {"main.py", "test_b.py"}


@pytest.mark.parametrize(
    ("content", "is_read"),
    [
        ("from app.langgraph import x  # the langgraph way", False),
        ("import os, \\\n  langgraph", True),
        ("def f(configurable: bool): return configurable == 1", False),
        ("f(configurable  # why\n  = 1)", True),
        ("x[('configurable')] = 1", True),
        ("def invoke(): invoke()", False),
        ("(x.  # why\n  invoke)", True),
        ("getattr(x, 'invoke')", True),
        ("from lib.other import ask", False),
        ("lib = ask = 1", False),
        ("from lib import (\n  ask)", True),
    ],
)
def test_what_stands_beside_a_word_decides_whether_it_is_read(indexed, content, is_read):
    project = indexed({"lib/__init__.py": ASKS, "lib/other.py": "", "main.py": content})
    assert ("main.py" in project.summarised) == is_read


EDITED = """\
from graphs import graph, ask
def get(name):
    held = graph
    return held
def run(text):
    return get(text).invoke(text)
def again(n):
    ask(n)
    again(n)
def plain(text):
    return text
"""


@pytest.mark.parametrize(
    ("old", "new", "is_taken"),
    [
        ("def get", "import os\nLIMIT = os.cpu_count()\ndef more(): pass\ndef get", True),
        ("    return get", "    short = text.strip()\n    log.info(short)\n    return get", True),
        ("return text", "return text.title()", True),
        ("return text", "return graph", False),
        ("return text", "return text.invoke()", False),
        ("return held", "return name", False),
        ("    ask(n)\n", "", False),
        ("return text", "return (", False),
    ],
)
def test_an_edit_that_changes_no_mark_needs_no_new_index(indexed, old, new, is_taken):
    edited = EDITED.replace(old, new)
    project = indexed({"graphs.py": HELD + ASKS, "main.py": EDITED})
    path, revision = str(project.folder / "main.py"), project.revision
    assert revision.takes(path, summarise(EDITED), summarise(edited)) == is_taken
    anew = indexed({"main.py": edited}).index
    assert (revision.index == anew) or not is_taken


def test_a_file_that_was_not_read_is_read_once_an_edit_makes_it_matter(indexed):
    project = indexed({"lib.py": ASKS, "main.py": "import lib"})
    path = str(project.folder / "main.py")
    imports = {path: [str(project.folder / "lib.py")]}
    assert project.revision.takes_unread({path: b"import lib\nlib.shout(1)"}, imports)
    assert not project.revision.takes_unread({path: b"import lib\nlib.ask(1)"}, imports)


def test_an_agent_in_a_test_reaches_only_with_something_that_may_pause(indexed):
    text = """\
        from langgraph import agent
        from lib import ask, shout
        def plain(): agent([shout]).invoke(1)
        def asking(): agent([ask]).invoke(1)
        def kept(saver): agent(checkpointer=saver).invoke(1)
    """
    found = indexed({"lib.py": ASKS, "main.py": text, "test_a.py": text})
    assert found.reaching("test_a.py") == {"asking", "kept"}
    assert found.reaching("main.py") == {"plain", "asking", "kept"}
