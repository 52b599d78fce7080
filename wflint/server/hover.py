"""Finds what is under the pointer, and the text about it."""

import ast
from collections.abc import Callable
from pathlib import Path

from wflint.findings import Location
from wflint.server.graph_hover import GraphHover, Subject
from wflint.server.markup import Markup
from wflint.server.script import Script, holds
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
    for call in (each for each in script.parents if isinstance(each, ast.Call)):
        for literal in (each for each in call.args if isinstance(each, ast.Constant)):
            if is_under(at := script.span(literal)):
                named = [each for each in subjects if _is_named_in(script, call, literal, each)]
                return (at, graphs.text(named)) if named else None
    return None


def _is_named_in(script: Script, call: ast.Call, literal: ast.Constant, node: Subject) -> bool:
    is_named = node.name is not None and node.name == literal.value
    return is_named and holds(script.span(call.func), node.at)
