"""From a file's bytes to its summary, whatever state the file is in."""

import ast
import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from wflint.index.summary import UNNAMED, Summary
from wflint.index.walk import summary_of
from wflint.source.file import SourceFile, Unreadable
from wflint.source.host import parse_host, parse_with_generics
from wflint.source.limits import with_deep_stack
from wflint.source.tokens import TOKEN

_JSON_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"')


def summarise(content: bytes | str, *, is_notebook: bool = False) -> Summary:
    """A function of the content alone. A file that cannot be read has a `problem`."""
    try:
        text = SourceFile(Path("file.ipynb" if is_notebook else "file.py"), content).text
    except Unreadable as problem:
        if isinstance(content, bytes):  # Without its zeros, UTF-16 shows what it imports.
            content = content.replace(b"\0", b"").decode(errors="ignore")
        if is_notebook:  # Its lines of code are among its strings.
            content = "\n".join(_JSON_STRING.findall(content)).replace("\\n", "\n")
        return _salvage(content.replace("\r", "\n"), problem)
    with contextlib.suppress(Unreadable, RecursionError):
        return summary_of(parse_with_generics(text)[0])
    return with_deep_stack(lambda: _summarise_unusual(text))


def _summarise_unusual(text: str) -> Summary:
    """It is deeply nested, in newer syntax, or broken."""
    from wflint.source.newer import as_host_tree

    try:
        try:
            return summary_of(parse_with_generics(text)[0])
        except Unreadable as refusal:
            tree = as_host_tree(text)
            return summary_of(tree) if tree else _salvage(text.replace("\0", ""), refusal)
    except RecursionError:
        return _salvage(text, Unreadable("it is nested too deeply"))


def _salvage(text: str, problem: Unreadable) -> Summary:
    """The imports that are whole, and one statement that uses them all with every other name."""
    tokens = [match[0] for match in TOKEN.finditer(text) if match[0][0] not in "#\\"]
    imports: list[ast.stmt] = []
    for statement in _import_statements(tokens):
        with contextlib.suppress(Unreadable):
            imports += parse_host(statement).body
    summary = summary_of(ast.Module(imports, []))
    names = sorted({token for token in tokens if token.isidentifier()})
    summary["definitions"] = [
        {
            "kind": "statement",
            "name": "",
            "owner": "",
            "nested": [],
            "uses": names,
            "attributes": names,
            "taken": [],
            "called": [UNNAMED, *names],
            "flows": {},
            "stores": [],
            "bases": [],
        }
    ]
    summary["problem"] = {"reason": str(problem), "line": problem.line, "column": problem.column}
    return summary


def _import_statements(tokens: list[str]) -> Iterator[str]:
    """Each on one line. A bracket that is never closed ends where a list of names cannot go on."""
    statement: list[str] = []
    is_bracketed = False
    for token in (*tokens, ";"):
        if token == "from" or (token == "import" and (not statement or "import" in statement)):
            yield " ".join(statement).rstrip(",")
            statement, is_bracketed = [token], False
        elif not statement or (token == "\n" and is_bracketed and statement[-1] in ("import", ",")):
            continue
        elif token == "(":
            is_bracketed = True
        elif token.isidentifier() or token in ".,*":
            statement.append(token)
        else:
            yield " ".join(statement).rstrip(",")
            if "import" not in statement[1:-1] and len(statement) > 1:  # It broke off early.
                yield " ".join(["import", *statement[1:]]).removesuffix(" import")
            statement = []
