"""Which files are checked together, where their imports start, and which findings are shown."""

import json
from pathlib import Path

import pytest

from tests.linter.support import BAD_KEY, codes, write
from wflint.facts.serving import Served
from wflint.rules import all_rules
from wflint.session import Session
from wflint.session.disk import Disk
from wflint.session.projects import Projects

MAKER = """\
from wfengine import AgentStep


def make(key):
    return AgentStep("a", prompt="Go.", resumable=key)
"""
CALLER = 'from shared.steps import make\n\nmake("a/b")\n'
UV = '[tool.uv.workspace]\nmembers = ["packages/*"]\nexclude = ["packages/old"]\n'


def project_of(path):
    [project] = Projects(Disk()).of([Path(path).absolute()])
    return [Path(each).relative_to(Path.cwd()).as_posix() for each in project.paths]


@pytest.mark.parametrize(
    ("others", "together"),
    [
        ({}, ""),
        ({"a/b/__init__.py": ""}, "a/b/__init__.py a/y.py"),
        ({".git/HEAD": ""}, "a/y.py z.py"),
        ({".git/HEAD": "", "a/pyproject.toml": ""}, "a/y.py"),
        ({"pyproject.toml": "", "a/langgraph.json": "{}"}, "a/y.py"),
        ({"pyproject.toml": UV.replace("packages/*", "a"), "a/pyproject.toml": ""}, "a/y.py z.py"),
        ({"pyproject.toml": UV, "a/pyproject.toml": "", "packages/p/q": ""}, "a/y.py"),
        ({"pyproject.toml": '[tool.wflint]\nexclude = ["y.py"]'}, "z.py"),
    ],
    ids=[
        "folder",
        "package",
        "checkout",
        "pyproject",
        "langgraph.json",
        "workspace",
        "no member",
        "excluded",
    ],
)
def test_a_files_project(project, others, together):
    write(project, {"a/b/x.py": "", "a/y.py": "", "z.py": "", **others})
    assert project_of("a/b/x.py") == sorted(["a/b/x.py", *together.split()])


def test_a_script_in_a_home_folder_is_alone(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    write(project, dict.fromkeys([".git/HEAD", "x.py", "y.py", "p/__init__.py", "p/z.py"], ""))
    assert project_of("x.py") == ["x.py"]
    assert project_of("p/z.py") == ["p/__init__.py", "p/z.py"]


@pytest.mark.parametrize(
    ("maker", "caller", "others"),
    [
        ("src", "tests", {"pyproject.toml": ""}),
        ("backend", "backend/app/api", {".git/HEAD": ""}),
        (
            "packages/core/src",
            "packages/api/src/api",
            {
                "pyproject.toml": UV,
                "packages/core/pyproject.toml": "",
                "packages/api/pyproject.toml": "",
            },
        ),
        ("core/src", "api", {"api/pyproject.toml": '[tool.uv.sources]\nc = {path = "../core"}'}),
        ("core", "api", {"api/pyproject.toml": '[tool.poetry.dependencies]\nc.path = "../core"'}),
        ("lib", "api", {"pyproject.toml": '[tool.poetry]\npackages = [{from = "lib"}]'}),
        ("core", "api", {"api/langgraph.json": '{"dependencies": [".", "../core", "httpx"]}'}),
        (".", ".", {"pyproject.toml": '[tool.wflint]\nexclude = ["shared"]'}),
        (".", ".", {"pyproject.toml": "", "shared/pyproject.toml": ""}),
        (".", ".", {}),
        ("backend", "backend", {".git/HEAD": "", "backend/__init__.py": ""}),
        (".", "api", {".git/HEAD": "", "__init__.py": "", "serve.py": "import api.main"}),
    ],
    ids=[
        "src",
        "between",
        "uv workspace",
        "uv source",
        "Poetry path",
        "Poetry from",
        "langgraph.json",
        "excluded",
        "inner project",
        "namespace",
        "stray __init__",
        "stray __init__ at the root",
    ],
)
def test_an_import_is_followed(project, check, maker, caller, others):
    write(project, {f"{maker}/shared/steps.py": MAKER, f"{caller}/main.py": CALLER, **others})
    assert codes(check(f"{caller}/main.py").out) == codes(check().out) == ["AWF201"]


def test_a_module_of_a_package_does_not_hide_a_library_of_its_name(project, check):
    node = (
        "import stripe\nfrom langgraph.types import interrupt\n\n"
        "def refund(state):\n    stripe.Refund.create()\n    return interrupt('Refund?')\n"
    )
    files = {"__init__.py": "", "stripe.py": "", "api/__init__.py": "", "nodes.py": node}
    write(project, {".git/HEAD": ""} | {f"shop/{name}": text for name, text in files.items()})
    assert codes(check().out) == ["AWF803"]


def test_naming_a_file_shows_the_findings_that_it_takes_part_in(project, check):
    files = {"shared/steps.py": MAKER, "main.py": CALLER, "bad.py": BAD_KEY, "clean.py": ""}
    write(project, {"pyproject.toml": "", **files})
    bad, main = check().out.splitlines(keepends=True)
    assert (check("bad.py").out, check("clean.py").out) == (bad, "")
    assert check("main.py").out == check("shared/steps.py").out == main


def test_an_excluded_files_own_fault_is_not_laid_on_its_importer(project, check):
    write(project, {"pyproject.toml": '[tool.wflint]\nexclude = ["old.py"]', "old.py": BAD_KEY})
    write(project, {"main.py": "from old import lead\nfrom wfengine import Workflow\n"})
    write(project, {"flow.py": "from main import *\nWorkflow('w').then(lead).commit()\n"})
    assert check().out == ""
    assert codes(check("old.py").out) == ["AWF201"]


def test_rules_are_told_which_graphs_a_platform_serves(project, monkeypatch):
    graphs = {"a": "./app/g.py:graph", "b": {"path": "app.g:make"}, "c": 3, "d": "missing:x"}
    write(project, {"langgraph.json": json.dumps({"graphs": graphs}), "app/g.py": BAD_KEY})
    served = []
    rule = all_rules()["AWF001"]._replace(check=lambda facts: served.extend(facts.of(Served)) or ())
    monkeypatch.setitem(all_rules(), "AWF001", rule)
    Session().check([project / "app/g.py"])
    assert [each[1:] for each in served] == [
        (project / "app/g.py", "graph", "a"),
        (project / "app/g.py", "make", "b"),
    ]


@pytest.mark.parametrize("content", ["{", "[]", '{"graphs": 1, "dependencies": [1]}', b"\xff"])
def test_a_broken_langgraph_json_hides_no_finding(project, check, content):
    write(project, {"langgraph.json": content, "g.py": BAD_KEY})
    assert "AWF201" in codes(check().out)


@pytest.mark.parametrize(
    ("name", "package", "found"),
    [
        ("wfengine", "wfengine", []),
        ("lessons", "wfengine", ["AWF201"]),
        ("openai-agents", "agents", []),
        ("agents", "agents", ["AWF201"]),
    ],
)
def test_a_frameworks_own_source_is_known_by_its_distribution(project, check, name, package, found):
    manifest = f'[project]\nname = "{name}"'
    write(project, {"pyproject.toml": manifest, f"src/{package}/flow.py": BAD_KEY})
    assert codes(check().out) == found


@pytest.mark.parametrize(
    "definitions",
    [
        'KEY = "a/b"\ndef key(given=KEY): return given\nKEY = "fine"',
        'KEYS = ["a/b"]\nclass A: first = KEYS[0]\nKEYS[0] = "fine"\ndef key(): return A.first',
        'def key(): return "fine"\nif True:\n    def key(): return "a/b"',
        'KEYS = []\n@KEYS.append\ndef bad(): return "a/b"\nkey = KEYS[0]',
    ],
    ids=["rebound", "changed", "defined again", "registered"],
)
def test_a_definition_means_what_it_did_in_its_place(project, check, definitions):
    main = "from keys import key\n" + MAKER + "make(key())\n"
    write(project, {"keys.py": definitions, "main.py": main})
    assert codes(check().out) == ["AWF201"]
