"""Quick fixes, as edits to the arguments at fault. None is offered where source leaves doubt."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from wfengine import shape
from wflint.findings import Edit, Fix
from wflint.frameworks.wfengine.model import Callback, Committed
from wflint.source import syntax
from wflint.source.file import Site, SourceFile
from wflint.source.parse import parse

_LAMBDA = re.compile(r"lambda +\w+(, *\w+ ?= ?\w+)* *:\s*")


class _Argument(NamedTuple):
    """The value of a keyword argument."""

    site: Site
    expression: ast.expr

    def replaced(self, text: str) -> Edit:
        return Edit(self.site.location(), text)


def overlap_fixes(violation: shape.Violation, commits: list[Committed]) -> Iterator[Fix]:
    """The ways out of a fault that a concurrent foreach causes."""
    if not isinstance(violation.node, shape.Foreach) or not violation.trail:
        return
    if violation.option == "resumable":
        yield from _key_for_each_item(violation.trail[-1], commits)
    if concurrency := _argument(violation.node, "concurrency"):
        yield Fix("Run this foreach one item at a time", (concurrency.replaced("1"),))


def key_repairs(violation: shape.Violation, step: shape.Node) -> Iterator[Fix]:
    """Mends an invalid key. `step` is as it was written, with its callback if it has one."""
    argument = _argument(step, "resumable") if violation.code == "AWF201" else None
    if argument is None:
        return
    site = argument.site
    if (key := _literal_key(step, argument)) is not None:
        literal = f'"{_repaired(key, site.file)}"'
        yield Fix(f"Repair the key: {literal}", (argument.replaced(literal),))
        return
    name, imports = _safe_key_in(site.file)
    if header := _LAMBDA.match(site.text):
        edits = _wrapped(site._replace(start=site.start + header.end()), f"{name}(", ")")
    elif isinstance(getattr(step, "resumable", None), Callback):
        if not isinstance(argument.expression, ast.Name | ast.Attribute):
            return
        edits = _wrapped(site, f"lambda ctx: {name}(", "(ctx))")
    elif isinstance(getattr(step, "resumable", None), str | shape.Unknown) and _is_text(argument):
        edits = _wrapped(site, f"{name}(", ")")
    else:
        return
    yield Fix("Repair the key with safe_key", (*imports, *edits))


def _key_for_each_item(step: shape.Node, commits: list[Committed]) -> Iterator[Fix]:
    argument = _argument(step, "resumable")
    if argument is None:
        return
    key, imports = _literal_key(step, argument), tuple[Edit, ...]()
    is_nested = any(_foreaches_around(step, each.workflow) > 1 for each in commits if each.workflow)
    if key and not is_nested and re.fullmatch(r"[\w .-]+", key) and _has_room_for_index(key):
        computed = f'f"{key}-{{ctx.index}}"'
    else:
        # An index repeats under nested foreaches; a path never does.
        name, imports = _safe_key_in(argument.site.file)
        computed = f"{name}(ctx.path)"
    yield Fix(
        "Give each item its own key", (*imports, argument.replaced(f"lambda ctx: {computed}"))
    )


def _has_room_for_index(key: str) -> bool:
    return shape.is_valid_resume_key(f"{key}-1000000")


def _foreaches_around(step: shape.Node, node: shape.Node) -> int:
    """The most that enclose any use of `step` in `node`, or -1 if it has none."""
    if isinstance(node, shape.AnyStep):
        return 0 if node.origin is step.origin else -1
    most = max((_foreaches_around(step, child) for child in node.children), default=-1)
    return most + (most >= 0 and isinstance(node, shape.Foreach))


def _argument(node: shape.Node, keyword: str) -> _Argument | None:
    """None unless it is written out as `keyword=value`, which `**options` is not."""
    site: Site | None = node.origin.arguments.get(keyword) if node.origin else None
    prefix = site and re.match(rf"{keyword}\s*=(\s|#.*)*", site.text)
    if not site or not prefix or ":=" in site.text:  # Later code may need what that assigns.
        return None
    value = site._replace(start=site.start + prefix.end())
    try:
        with warnings.catch_warnings(action="ignore"):  # A bad escape is not ours to report.
            return _Argument(value, ast.parse(f"({value.text})", mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _literal_key(step: shape.Node, argument: _Argument) -> str | None:
    match argument.expression:
        case ast.Constant(value=str(key)):
            return key
        case ast.Constant(value=True):
            # A factory's steps have different names, which one literal key would join.
            name = step.origin.site_of("name").text.removeprefix("name=")
            return step.name if name[1:-1] == step.name else None
    return None


def _is_text(argument: _Argument) -> bool:
    """A variable, unlike a constant, may hold `False` for another caller."""
    match argument.expression:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name.isupper()
    return isinstance(argument.expression, ast.JoinedStr | ast.BinOp)


def _repaired(key: str, file: SourceFile) -> str:
    readable = re.sub(r"[^\w .-]+", "-", key).strip("-")
    # If another step has that key, the two would silently share a conversation.
    is_taken = re.search(f"[\"']{re.escape(readable)}[\"']", file.text, re.IGNORECASE)
    return readable if shape.is_valid_resume_key(readable) and not is_taken else shape.safe_key(key)


def _wrapped(site: Site, before: str, after: str) -> tuple[Edit, Edit]:
    return _insertion(site.file, site.start, before), _insertion(site.file, site.end, after)


def _safe_key_in(file: SourceFile) -> tuple[str, tuple[Edit, ...]]:
    """How a file can name `safe_key`, and the edit that imports it if one is needed."""
    parts = parse(file).parts
    imports = [each for each in parts if isinstance(each, syntax.Import)]
    ours = [each for each in imports if each.module == "wfengine"]
    named = [each for each in ours if each.name]
    if any(each.name in ("*", "safe_key") and not each.alias for each in named):
        return "safe_key", ()
    if not named and any(not each.alias for each in ours):
        return "wfengine.safe_key", ()
    first = [each.at for each in named if each.at.start == named[0].at.start]
    if first and not set(first[-1].text) & set("(\\"):
        return "safe_key", (_insertion(file, first[-1].end, ", safe_key"),)
    code = (each for each in parts if getattr(each, "module", None) != "__future__")
    before = named[0] if named else next(code)
    start = (getattr(before, "decorators", None) or [before])[0].at.start
    line_start = file.text.rfind("\n", 0, start) + 1
    return "safe_key", (_insertion(file, line_start, "from wfengine import safe_key\n"),)


def _insertion(file: SourceFile, offset: int, text: str) -> Edit:
    return Edit(Site(file, offset, offset).location(), text)
