"""Turns the repairs that rules ask for into edits. None is offered where source leaves doubt."""

import ast
import keyword
from collections.abc import Callable, Iterator
from pathlib import Path

from wflint.findings import (
    UNUSED_NOQA,
    CatchOnlyErrors,
    DropCall,
    Edit,
    Finding,
    Fix,
    LetThrough,
    Repair,
    RespellDestination,
    RespellKey,
)
from wflint.noqa_edits import noqa_addition, noqa_removal
from wflint.server import spelling
from wflint.server.script import Script


def fixes_of(finding: Finding, lines: Callable[[Path], list[str]]) -> Iterator[Fix]:
    """The repairs come first, and the comment that silences the finding last."""
    for repair in finding.fixes:
        if isinstance(repair, Fix):
            yield repair
        elif fix := _fix(repair, lambda path: Script(path, "\n".join(lines(path)))):
            yield fix
    comment_fix = noqa_removal if finding.code == UNUSED_NOQA else noqa_addition
    if fix := comment_fix(finding, lines(finding.location.path)):
        yield fix


def _fix(repair: Repair, script_of: Callable[[Path], Script]) -> Fix | None:
    script = script_of(repair.at.path)
    match repair:
        case LetThrough():
            return _let_through(script, repair)
        case CatchOnlyErrors():
            return _catch_only_errors(script, repair)
        case DropCall():
            return _drop_call(script, repair)
        case RespellKey():
            return _respell_key(script, repair)
        case RespellDestination():
            return _respell_destination(script, repair, script_of)


def _broad_handler(script: Script, repair: Repair) -> ast.ExceptHandler | None:
    """One that names the pause means to catch it, so only a person can tell what it should do."""
    handler = script.innermost(repair.at, ast.ExceptHandler)
    if handler is None or not isinstance(script.parents[handler], ast.Try):
        return None
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    names = {getattr(each, "id", None) if each else "BaseException" for each in caught}
    return handler if names & {"Exception", "BaseException"} else None


def _let_through(script: Script, repair: LetThrough) -> Fix | None:
    handler = _broad_handler(script, repair)
    imported = handler and script.imported(repair.module, repair.name, handler)
    if not handler or not imported:
        return None
    name, imports = imported
    outer = script.indentation(handler) or ""
    inner = script.indentation(handler.body[0]) or outer + ("\t" if "\t" in outer else "    ")
    # A comment above the handler is about it, and stays with it.
    line = handler.lineno
    while script.lines[line - 2].startswith(f"{outer}#") and not _is_code(script, line - 1):
        line -= 1
    clause = script.insertion(line, 1, f"{outer}except {name}:\n{inner}raise\n")
    return Fix(f"Let {repair.name} through", (*imports, clause))


def _is_code(script: Script, line: int) -> bool:
    """The last line of a string may look like a comment."""
    return any(getattr(node, "end_lineno", None) == line for node in script.parents)


def _catch_only_errors(script: Script, repair: CatchOnlyErrors) -> Fix | None:
    handler = _broad_handler(script, repair)
    if handler is None or isinstance(handler.type, ast.Tuple):
        return None
    if handler.type:
        edit = Edit(script.span(handler.type), "Exception")
    else:
        column = script.span(handler).column + len("except")
        edit = script.insertion(handler.lineno, column, " Exception")
    return Fix("Catch only Exception", (edit,))


def _drop_call(script: Script, repair: DropCall) -> Fix | None:
    """A call with computed arguments may do other work in another round, or for another caller."""
    call = script.innermost(repair.at, ast.Call)
    if call is None or not isinstance(call.func, ast.Attribute):
        return None
    arguments = [*call.args, *(each.value for each in call.keywords)]
    if not all(isinstance(each, ast.Constant) for each in arguments):
        return None
    statement = script.parents[call]
    if not isinstance(statement, ast.Expr) or not isinstance(call.func.value, ast.Name):
        return None
    at = script.span(statement)
    rest = script.lines[at.end_line - 1][at.end_column - 1 :].strip()
    block = getattr(script.parents[statement], "body", [])
    is_alone_on_its_lines = script.indentation(statement) is not None and rest[:1] in ("", "#")
    if not is_alone_on_its_lines or statement not in block or len(block) == 1:
        return None
    # From the end of the line above, since the next line may be in another cell.
    above = at._replace(line=at.line - 1, column=len(script.lines[at.line - 2]) + 1)
    whole = above._replace(end_column=len(script.lines[at.end_line - 1]) + 1)
    return Fix(repair.title, (Edit(whole, ""),))


def _respell_key(script: Script, repair: RespellKey) -> Fix | None:
    keys, right, edits = spelling.keys(script, repair.at), repair.right, []
    if any(name == right for name, _ in keys):
        return None
    for node in dict.fromkeys(node for name, node in keys if name == repair.wrong):
        at = script.span(node)
        if isinstance(node, ast.Constant):
            edits.append(Edit(at, _literal(script, node, right)))
        elif right.isidentifier() and not keyword.iskeyword(right):
            name = at._replace(end_line=at.line, end_column=at.column + len(repair.wrong))
            edits.append(Edit(name, right))
    return Fix(f'Change "{repair.wrong}" to "{right}"', tuple(edits)) if edits else None


def _respell_destination(
    script: Script, repair: RespellDestination, script_of: Callable[[Path], Script]
) -> Fix | None:
    wrong, right = repair.wrong, repair.right
    found = {script: spelling.destinations(script, repair.at, wrong)}
    # A map stands between the router's result and the node, so that result may stay as it is.
    if repair.router and not any(spelling.is_in_a_map(script, each) for each in found[script]):
        home = script if repair.router.path == script.path else script_of(repair.router.path)
        found.setdefault(home, []).extend(spelling.destinations(home, repair.router, wrong))
    edits = []
    for home, node in ((home, node) for home, nodes in found.items() for node in nodes):
        text, imports = _literal(home, node, right), list[Edit]()
        if repair.constant and not _is_in_an_annotation(home, node):
            text, imports = home.imported(*repair.constant, node) or (text, imports)
        edits += [*imports, Edit(home.span(node), text)]
    shown = repair.constant[1] if repair.constant else f'"{right}"'
    return Fix(f'Change "{wrong}" to {shown}', tuple(dict.fromkeys(edits))) if edits else None


def _is_in_an_annotation(script: Script, literal: ast.Constant) -> bool:
    """`Literal[...]` takes no variable."""
    declared = getattr(next(script.scopes_around(literal)), "returns", None)
    return declared is not None and literal in ast.walk(declared)


def _literal(script: Script, old: ast.Constant, text: str) -> str:
    """In the quotes of the one that it replaces."""
    at = script.span(old)
    quote = script.lines[at.end_line - 1][at.end_column - 2]
    return repr(text) if quote in text or "\\" in repr(text) else f"{quote}{text}{quote}"
