"""Valid Python is never refused, and only what is run is parsed."""

import json
from pathlib import Path

import libcst
import pytest

from wflint.index.reading import summarise
from wflint.source import syntax
from wflint.source.file import SourceFile, Unreadable
from wflint.source.parse import parse


def parsed(text):
    return parse(SourceFile(Path("a.py"), text))


def notebook(*cells, **metadata):
    cells = [
        {"cell_type": "code", "source": cell.splitlines(keepends=True)}
        if isinstance(cell, str)
        else cell
        for cell in cells
    ]
    return SourceFile(Path("a.ipynb"), json.dumps({"cells": cells, "metadata": metadata}).encode())


def test_a_body_is_parsed_when_it_is_first_run(monkeypatch):
    given, parse_module = [], libcst.parse_module
    monkeypatch.setattr(
        libcst, "parse_module", lambda text: parse_module(given.append(text) or text)
    )
    text = 'import os\ndef f(a):\n    "Prose."\n    global g\n    g = yield h(a)\nx = 1\n'
    function = parsed(text).body[1].value
    assert (function.is_generator, function.global_names) == (True, {"g"})
    assert (function.usage.read, function.usage.passed) == ({"g", "h", "a"}, {"a"})
    assert text[function.at.start : function.end].endswith("h(a)")
    assert given == ["def f(a):\n    pass\n", "x = 1\n"]
    assert len(function.body) == 1
    assert given[-1] == "g = yield h(a)\n"
    assert "Prose" not in "".join(given)


def test_a_statement_that_libcst_refuses_costs_only_itself():
    first, second = parsed("if a:\n    (x): int = 1\n    y = 2\n").body[0].then
    assert (first.targets[0].id, type(first.value)) == ("x", syntax.Unsupported)
    assert second.value.value == 2


@pytest.mark.parametrize(
    "text",
    [
        "\\\n\nif a:\n    x = 1\n",
        "if a:\n\\\n\n    x = 1\n",
        "if a:\n    x = 1\n    \\\n\nelse: pass\n",
        "if a:\n    x = f'''{a}" + " word," * 30_000 + "'''\n",
    ],
    ids=["backslash", "backslash in a block", "backslash before a clause", "long f-string"],
)
def test_odd_layout_loses_nothing(text):
    assert type(parsed(text).body[0].then[0].value) in (syntax.Constant, syntax.Text)


@pytest.mark.parametrize("newer", ["", "t'{a}'\n"], ids=["by spans", "whole"])
def test_syntax_says_what_was_written(newer):
    text = """\
async def f():
    async with a: pass
    async for a in b: pass
    (a for a in b)
    try: pass
    except* E: pass
    match a:
        case 1: pass
    assert a
"""
    held, loop, generator, attempt, _, case, check = parsed(text + newer).body[0].value.body
    assert held.is_async
    assert loop.is_async
    assert generator.is_generator
    assert attempt.handlers[0].is_group
    assert (case.kind, check.kind) == ("case", "assert")


def test_generics_keep_their_places():
    text = "type A[\n T] = B\nclass C[T]:\n  def é[U: (int, str)] (self): return 'def f[x]'\n"
    alias, definition = parsed(text).body
    method = definition.value.body[0].value
    assert (alias.targets[0].id, method.at.text) == ("A", "é")
    assert method.body[0].value.value == "def f[x]"


def test_a_space_after_type_parameters_is_read_beside_other_newer_syntax():
    summary = summarise('def first[T] (items): return f"{items["a"]}"\n')
    assert ([each["name"] for each in summary["definitions"]], summary["problem"]) == (
        ["first"],
        None,
    )


def test_a_notebook_is_its_code_cells_line_for_line():
    file = notebook(
        {"cell_type": "markdown", "source": "# Title"},
        "%pip install \\\n  a\nif a:\n    !ls (\nfiles = !ls\nlen?\npip install -U b",
        "%%bash\necho 'a\n",
        "",
        "%%time\nx = (1\n  % 2)\ntext = '''\n!kept\n'''\n%time y = await f()",
    )
    assert [line.rstrip() for line in file.text.splitlines()] == [
        *("pass", "", "if a:", "    pass", "files = get_ipython()", "pass", "pass"),
        *("", "", ""),
        *("pass", "x = (1", "  % 2)", "text = '''", "!kept", "'''", "pass; y = await f()"),
    ]
    assert file.cell_position(1) == (2, 1)
    assert file.cell_position(parse(file).body[-1].at.location().line) == (5, 7)


def test_a_notebook_in_another_language_has_no_code():
    assert notebook("x <- 1", kernelspec={"language": "R"}).text == ""


@pytest.mark.parametrize("content", ["{", "[]", '{"cells": [1]}', '{"worksheets": []}'])
def test_what_is_no_notebook_says_so(content):
    with pytest.raises(Unreadable, match="not a notebook"):
        SourceFile(Path("a.ipynb"), content)


def test_a_branch_is_parsed_when_it_is_first_run(monkeypatch):
    [choice] = parsed("if a:\n    x = 1\nelse:\n    y = 2\n").body
    given, parse_module = [], libcst.parse_module
    monkeypatch.setattr(
        libcst, "parse_module", lambda text: parse_module(given.append(text) or text)
    )
    assert choice.otherwise[0].value.value == 2
    assert given == ["y = 2\n"]


def test_f_strings_past_the_limit_leave_the_rest_in_place():
    prompt = "x = rf'" + "{{}}" * 10_001 + "{a}'; y = 1\n"
    text, after = parsed(prompt).body
    assert (type(text.value), after.at.start) == (syntax.Text, prompt.index("y ="))
