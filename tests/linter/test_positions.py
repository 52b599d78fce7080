"""The lowering finds positions by following the text, so it is held against CPython's own."""

import ast
import sysconfig
from pathlib import Path

import pytest

from tests.linter.support import ROOT
from wflint.source import syntax
from wflint.source.file import Site, SourceFile
from wflint.source.lower_spans import LazyBlock
from wflint.source.parse import parse

AWKWARD = {
    "names in keywords": "for f in i:\n if n is not o and a or r: a = e if i else l\nelse: s",
    "keywords in names": "iffy = lambda_ if notion else format(awaited, returns=yields)",
    "names in comments": "x = (  # x y (f) 'a'\n  y,  # f(\n  f  # )\n  (z)  # z\n)  # x\nx",
    "code in strings": 'a = \'b # c\' + b + """\nc(d)\n""" + c(d) + \'#\' + d',
    "continuations": "a = b \\\n  .c \\\n  (d) \\\n  + \\\n  e\nfrom \\\n m import \\\n m\nm",
    "numbers against keywords": "a = 1if b else 0x1f or f\nc = [1for e in 1e3or e]\nd = 1 .real",
    "brackets": "((a)).b((c), *(d), e=((e)), **(f))[(g):(h), ::i]; (j)(k)((), [], {})",
    "lone generator": "f(a for a in b if c for d in e)(g); f((a for a in b), c); f(((a)))",
    "wide characters": "é = '😀'; 名前 = é.ü(名前, ß='𠮷'); ﬁ = ﬁ",
    "tabs and form feeds": "if a:\n\tb\t=\tc(\td)\n\x0c\n\x0ce = f(\x0cg)",
    "other line separators": "a = '\u2028\x85\x1c\x0b'  # \u2029 b\nb(a)",
    "f-strings": "f'{{a}} # {a!r:#>{b}} {c = } {d[\"#\"]}' 'e' rf'\\{e}'; a(b)",
    "definitions": "@d\n@e(f)\nasync def d(a, /, s: s = y, *n, c, **f) -> r:\n await w\n yield f",
    "classes": "class c(l, a, *s, m=s): s: s = s\nclass s(*b, m=a): pass\nclass a(): a",
    "imports": "import i, m.p as o\nfrom . import r\nfrom ...f import (o as a, s)\nf(a, s)",
    "handlers": "try: t\nexcept* (e, x) as a: raise r from f\nelse: e\nfinally: f",
    "with": "async def f():\n async with (w as a, i as (t, h)): del d, e\n global g; g",
    "match": "match m:\n case [a, *_] | {'k': a, **_r} if i: c\n case C(s, e=None) as a: a\n"
    " case -1 | m.a | _: _\nmatch(case)",
    "match on a tuple": "match w, x:\n case y, z: y",
    "operators": "a = b if -c < d is not e not in f else (g := ~h ** i @ j); k //= l; m = *n, o",
    "dots": "a[...].b(..., 1., .5).c; from ... import d; ...; e.f",
    "lambdas": "l = lambda l, a=lambda: m, *b, **d: a(l)",
}


def lowered(node):
    if isinstance(node, tuple | LazyBlock) and not isinstance(node, Site):
        yield node
        for child in node:
            yield from lowered(child)


def assert_positions_agree(text):
    """Every name, attribute, call and subscript ends where CPython says, and names start there."""
    file = SourceFile(Path("a.py"), text)
    kinds = {syntax.Name: ast.Name, syntax.Call: ast.Call}
    kinds |= {syntax.Attribute: ast.Attribute, syntax.Index: ast.Subscript}
    ours = {
        (kinds[type(node)], *file.position(node.at.end)): node.at
        for node in lowered(parse(file).body)
        if type(node) in kinds and not is_made_up(node)
    }
    lines = [line.encode() for line in file.text.split("\n")]
    theirs = [node for node in kept(ast.parse(file.text)) if type(node) in kinds.values()]
    assert theirs
    for node in theirs:
        column = len(lines[node.end_lineno - 1][: node.end_col_offset].decode()) + 1
        site = ours[type(node), node.end_lineno, column]
        if isinstance(node, ast.Name):
            assert (
                site.text == lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()
            )


def is_made_up(node):
    """`match` is lowered with names that the source does not hold."""
    return not node.at.text or (isinstance(node, syntax.Name) and "<" in node.id)


def kept(node):
    """Leaves out what the lowering drops, and f-strings, which CPython 3.11 misplaces."""
    yield node
    for field, value in ast.iter_fields(node):
        if field not in ("cause", "msg") and not isinstance(node, ast.JoinedStr):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from kept(child)


@pytest.mark.filterwarnings("ignore:invalid .* literal")
@pytest.mark.parametrize("source", AWKWARD.values(), ids=AWKWARD)
def test_awkward_source(source):
    assert_positions_agree(source)


@pytest.mark.parametrize("name", ["dataclasses.py", "shlex.py", "tokenize.py"])
def test_standard_library(name):
    assert_positions_agree(Path(sysconfig.get_path("stdlib"), name).read_bytes())


def test_own_source():
    assert_positions_agree((ROOT / "wflint/source/lower_expressions.py").read_bytes())


def test_names_inside_an_f_string():
    text = "f'a {a} {{b}} # {b!r:>{r}}' f'''\n{c}'''"
    body = parse(SourceFile(Path("a.py"), text)).body
    starts = [node.at.start for node in lowered(body) if isinstance(node, syntax.Name)]
    assert starts == [text.index(field) + 1 for field in ("{a}", "{b!", "{r}", "{c}")]
