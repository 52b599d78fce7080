"""A file as people save it gives a clean file's findings, or a message that names the cause."""

import codecs
import os

import pytest

from tests.linter.support import BAD_KEY, codes, run_module, write

SOURCE = """\
# A café's workflow.
from wfengine import AgentStep

if True:
    größe = AgentStep("é", prompt="Go.", resumable="a/b")
"""
COLUMN = SOURCE.splitlines()[4].index("resumable") + 1


def declaring(encoding):
    return SOURCE.replace("A café's workflow.", f"-*- coding: {encoding} -*-").encode(encoding)


SAVED = {
    "plain": SOURCE,
    "BOM": codecs.BOM_UTF8 + SOURCE.encode(),
    "BOM and coding line": codecs.BOM_UTF8 + declaring("utf-8"),
    "latin-1": declaring("latin-1"),
    "cp1252": declaring("cp1252"),
    "gb18030": declaring("gb18030"),
    "CRLF": SOURCE.replace("\n", "\r\n"),
    "CR": SOURCE.replace("\n", "\r"),
    "mixed line ends": SOURCE.replace("\n", "\r\n", 2),
    "tabs": SOURCE.replace("    ", "\t" * 4),
    "form feed": SOURCE.replace("\n\n", "\n\f\n"),
    "form feed before code": SOURCE.replace("if", "\fif"),
    "no final newline": SOURCE.rstrip(),
    "final spaces": SOURCE + "  ",
    "final comment": SOURCE + "  # end",
    "line separator in a comment": SOURCE.replace("café", "\u2028\x85"),
    "emoji before the column": SOURCE.replace('"é"', '"😀"'),
}
NEWER_SYNTAX = [
    "type Pair[T] = tuple[T, T]",
    "def first[T: int, *Ts, **P](a: T) -> T: ...",
    "class Box[T = int]: ...",
    'text = f"{"a" + f"{"#"}"} {"\\n".join(["(", "]"])}"',
    'text = f"{\n    1  # one }\n}"',
    'text = t"{1!r:>{2}}"',
    "try: pass\nexcept KeyError, ValueError: pass",
    "lazy import json",
    "flat = [*row for row in [[1]]]",
]


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_the_finding_is_in_the_same_place(project, check, content):
    write(project, {"flow.py": content})
    status, out, _ = check()
    assert (status, codes(out)) == (1, ["AWF201"])
    assert out.startswith(f"flow.py:5:{COLUMN}: ")


def test_flake8_finds_it_in_the_same_place(project):
    write(project, {f"flow{n}.py": content for n, content in enumerate(SAVED.values())})
    out = run_module("flake8", "--select=AWF", "--jobs=1", "--format=%(row)d:%(col)d %(code)s")
    assert out.stdout.splitlines() == [f"5:{COLUMN} AWF201"] * len(SAVED)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: f"\ufeff{text}",
        lambda text: f"# coding: latin-1\n{text}# é".encode("latin-1"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
    ],
    ids=["BOM", "latin-1", "CRLF", "CR"],
)
def test_an_imported_file_is_read_the_same_way(project, check, save):
    factory = 'def make(key):\n    return AgentStep("a", prompt="Go.", resumable=key)\n'
    files = {
        "steps.py": f"from wfengine import AgentStep\n{factory}",
        "middle.py": "from steps import (\n    make,\n)\n",
        "flow.py": 'from middle \\\n    import make\nmake("a/b")\n',
    }
    write(project, {path: save(text) for path, text in files.items()})
    assert codes(check("flow.py").out) == ["AWF201"]


@pytest.mark.parametrize("code", NEWER_SYNTAX)
def test_syntax_newer_than_the_host(project, check, code):
    write(project, {"flow.py": f"{code}\n{BAD_KEY}"})
    out = check().out
    assert codes(out) == ["AWF201"]
    assert out.startswith(f"flow.py:{len(code.splitlines()) + 3}:")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SOURCE.encode("utf-16"), "encoding"),
        (SOURCE.encode("cp1252"), "encoding"),
        (f"{BAD_KEY}# é".encode("cp1252"), "encoding"),
        (f"# coding: klingon\n{BAD_KEY}", "klingon"),
        (f"# coding: hex\n{BAD_KEY}", "hex"),
        (f"{BAD_KEY}\0", "null bytes"),
        (f"{BAD_KEY}<<<<<<< HEAD\n", "flow.py:4:1: AWF001 the file cannot be checked: syntax"),
        (f"{BAD_KEY}x = “a”\n", "invalid character"),
        (f"{BAD_KEY}if 1:\n\ta\n        b\n", "tabs"),
    ],
)
def test_an_unreadable_file_names_the_cause(project, check, content, cause):
    write(project, {"flow.py": content, "other.py": BAD_KEY})
    out = check().out
    assert codes(out) == ["AWF001", "AWF201"]
    assert cause in out


def test_a_broken_file_without_a_workflow_is_left_alone(project, check):
    write(project, {"old.py": "print 'a'", "binary.py": bytes(range(256)), "empty.py": ""})
    assert check() == (0, "", "")


def test_symlink_loops_end(project, check):
    imports = "import itself\nfrom pkg.up.pkg.up import missing\nfrom ping import a\n"
    write(project, {"pkg/__init__.py": "", "flow.py": f"{imports}{BAD_KEY}itself.a(a, missing)"})
    links = {"pkg/up": "..", "itself.py": "itself.py", "ping": "pong", "pong": "ping"}
    for link, target in links.items():
        os.symlink(target, link)
    assert codes(check().out) == ["AWF201"]


def test_an_import_cycle_through_a_symlink_loop_ends(project, check):
    importer = "from .a import x\nfrom .b import x\n"
    write(project, {"pkg/__init__.py": importer, "flow.py": f"from pkg import x\n{BAD_KEY}x()"})
    os.symlink(".", "pkg/a")
    os.symlink(".", "pkg/b")
    assert codes(check().out) == ["AWF201"]


def test_an_imported_pipe_is_not_opened(project, check):
    write(project, {"flow.py": f"import pipe\n{BAD_KEY}pipe.a()"})
    os.mkfifo("pipe.py")
    assert codes(check().out) == ["AWF201"]


@pytest.mark.parametrize(
    "command", [("wflint", "check"), ("flake8", "--select=AWF", "--jobs=1")], ids=lambda c: c[0]
)
def test_libcst_is_imported_only_for_a_workflow(project, command):
    def imports():
        environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
        return run_module(*command, env=environment).stderr.split()

    write(project, {"app.py": "import helper\n", "helper.py": "import json\n"})
    assert "libcst" not in imports()
    write(project, {"helper.py": BAD_KEY})
    assert "libcst" in imports()
