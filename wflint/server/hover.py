"""Finds what is under the pointer, and the text about it."""

import ast
from collections.abc import Callable
from pathlib import Path

from wflint.findings import Location
from wflint.server.graph_hover import GraphHover, Subject
from wflint.server.markup import Markup
from wflint.server.script import Script
from wflint.server.step_hover import StepHover
from wflint.session import Session


def hover(
    session: Session, path: Path, is_under: Callable[[Location], bool], markup: Markup
) -> tuple[Location, str] | None:
    """The innermost span that there is something to say of. Raises UsageError."""
    frameworks = session.frameworks(path)
    if "langgraph" in frameworks and (found := _on_a_graph(session, path, is_under, markup)):
        return found
    if not frameworks - {"langgraph", "web"}:
        return None
    outline = session.outline(path)
    under = [(at, step) for at, step in outline.mentions if is_under(at)]
    if not under:
        return None
    at, step = max(under, key=lambda each: each[0][:3])
    return at, StepHover(session, markup).text(step, path, outline)


def _on_a_graph(
    session: Session, path: Path, is_under: Callable[[Location], bool], markup: Markup
) -> tuple[Location, str] | None:
    graphs = GraphHover(session.facts(path), markup)
    subjects = [each for each in graphs.subjects() if each.at.path == path]
    if under := [each for each in subjects if each.name is None and is_under(each.at)]:
        at = max(each.at for each in under)
        return at, graphs.text(each for each in under if each.at == at)
    script = Script(path, "\n".join(session.lines(path)) if subjects else "")
    for literal in (each for each in script.parents if isinstance(each, ast.Constant)):
        if is_under(at := script.span(literal)):
            named = [each for each in subjects if _names(script, literal, each)]
            return (at, graphs.text(named)) if named else None
    return None


def _names(script: Script, literal: ast.Constant, node: Subject) -> bool:
    """Whether a string is the node's name, and is given to a method of the graph's builder."""
    if node.name is None or node.name != literal.value:
        return False
    holder = script.parents[literal]
    while isinstance(holder, ast.keyword | ast.List | ast.Tuple | ast.Dict):
        holder = script.parents[holder]
    adding = script.innermost(node.at, ast.Call)
    if not isinstance(holder, ast.Call) or adding is None:
        return False
    return _builder_of(script, holder) == _builder_of(script, adding)


def _builder_of(script: Script, call: ast.Call) -> tuple[ast.AST, str]:
    """The expression that a chain of method calls starts from, with its scope."""
    start: ast.expr = call
    while isinstance(start, ast.Call) and isinstance(start.func, ast.Attribute):
        start = start.func.value
    # Two chains that each start with `StateGraph(...)` build different graphs.
    is_fresh = isinstance(start, ast.Call)
    return start if is_fresh else next(script.scopes_around(call)), ast.unparse(start)
