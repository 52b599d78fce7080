"""Summarises a syntax tree. This runs over much of a project, so it is written for speed."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from wflint.index.summary import (
    ARGUMENTS,
    INNER,
    RESULT,
    UNNAMED,
    Definition,
    Import,
    Store,
    Summary,
)
from wflint.source.fields import BLOCK_FIELDS, EXPRESSION_FIELDS

_ADDS_TO_CONTAINER = frozenset(
    ("add", "append", "extend", "insert", "put", "register", "set", "setdefault", "update")
)
_CALLS_AN_ARGUMENT = frozenset(
    {"Thread", "add_task", "async_to_sync", "map", "partial", "submit", "sync_to_async"}
    | {"run_in_executor", "run_in_threadpool", "run_sync", "to_thread"}
)
_DOTTED_NAME = re.compile(r"[^\W\d][\w.]*")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def summary_of(tree: ast.Module) -> Summary:
    imports: list[Import] = []
    definitions = [each for each in _definitions(tree.body, "", imports) if _says_something(each)]
    distinct = {tuple(each.values()): each for each in imports}
    return {"imports": list(distinct.values()), "definitions": definitions, "problem": None}


def _says_something(definition: Definition) -> bool:
    return bool(definition["name"] or definition["uses"] or definition["attributes"])


def _definitions(block: Iterable[Any], owner: str, imports: list[Import]) -> Iterator[Definition]:
    for node in block:
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports += _imports(node)
            continue
        walker = _Walker(imports, owner)
        if isinstance(node, _FUNCTIONS):
            yield walker.function(node)
        elif isinstance(node, ast.ClassDef):
            yield walker.class_header(node)
            yield from _definitions(node.body, node.name, imports)
        else:
            yield walker.outer_statement(node)
            for field in BLOCK_FIELDS[type(node)]:
                yield from _definitions(getattr(node, field), owner, imports)


def _imports(node: ast.Import | ast.ImportFrom) -> Iterator[Import]:
    for alias in node.names:
        module, name = alias.name, None
        if isinstance(node, ast.ImportFrom):
            module, name = "." * node.level + (node.module or ""), alias.name
        bound = alias.asname or alias.name.partition(".")[0]
        yield {"bound": bound, "module": module, "name": name, "is_aliased": bool(alias.asname)}


class _Walker:
    """Gathers one definition. It takes no account of order, nor of which branch is taken."""

    def __init__(self, imports: list[Import], owner: str) -> None:
        self._imports = imports
        self._owner = owner
        self._receiver = ""
        self._depth = 0
        self._nested: list[str] = []
        self._uses: set[str] = set()
        self._attributes: set[str] = set()
        self._taken: set[str] = set()
        self._called: set[str] = set()
        self._locals: set[str] = set()
        self._not_local: set[str] = set()
        self._bound: set[str] = set()
        self._flows: dict[str, set[str]] = {}
        self._stores: dict[tuple[Any, str], set[str]] = {}

    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Definition:
        header = self._header(node)
        positional = [*node.args.posonlyargs, *node.args.args]
        if self._owner and positional and "staticmethod" not in header:
            self._receiver = positional[0].arg
        parameters = set(self._locals)
        self._block(node.body)
        if any(how != "argument" for how, _ in self._stores) or self._not_local & self._bound:
            for name in parameters:
                self._flow(name, {ARGUMENTS})
        for each in node.decorator_list:
            callee = each.func if isinstance(each, ast.Call) else each
            self._store("argument", self._written(callee), {INNER})
        for name in self._not_local & self._bound:
            self._store("name", name, self._flows[name])
        self._locals -= self._not_local
        return self._definition("function", node.name, header)

    def class_header(self, node: ast.ClassDef) -> Definition:
        bases = [each.value if isinstance(each, ast.Subscript) else each for each in node.bases]
        self._scan([*node.decorator_list, *node.bases, *node.keywords])
        definition = self._definition("class", node.name, set())
        definition["bases"] = [self._written(base) for base in bases]
        return definition

    def outer_statement(self, node: ast.AST) -> Definition:
        """One of the module or of a class, without the blocks that it has."""
        self._own_expressions(node)
        for name in self._bound:
            self._store("name", f".{name}" if self._owner else name, self._flows[name])
        self._locals.clear()
        self._flows.clear()
        return self._definition("statement", "", set())

    def _definition(
        self, kind: Literal["function", "class", "statement"], name: str, header: set[str]
    ) -> Definition:
        local, bound = self._locals, self._bound - self._not_local
        stores: list[Store] = []
        for (how, target), sources in sorted(self._stores.items()):
            head, dot, rest = target.partition(".")
            if head in local or (kind == "function" and head in bound):
                target = f"{UNNAMED}{dot}{rest}"
            if target != UNNAMED and (how != "argument" or target[0] not in (UNNAMED, ".")):
                stores.append({"how": how, "target": target, "sources": sorted(sources)})
        uses = header.union([use for use in self._uses if use.partition(".")[0] not in local])
        if not self._called.isdisjoint(local | bound):
            self._called.add(UNNAMED)
        flows = self._flows if stores or RESULT in self._flows else {}
        return {
            "kind": kind,
            "name": name,
            "owner": self._owner,
            "nested": self._nested,
            "uses": sorted(uses),
            "attributes": sorted(self._attributes),
            "taken": sorted(self._taken),
            "called": sorted(self._called),
            "flows": {name: sorted(flows[name]) for name in sorted(flows) if flows[name]},
            "stores": stores,
            "bases": [],
        }

    def _header(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
        args = node.args
        positional = [*args.posonlyargs, *args.args]
        defaults = dict(zip(reversed(positional), reversed(args.defaults), strict=False))
        named = dict(zip(args.kwonlyargs, args.kw_defaults, strict=True))
        uses = self._scan(list(node.decorator_list))
        for each in filter(None, (*positional, args.vararg, *args.kwonlyargs, args.kwarg)):
            found = self._annotation(each.annotation)
            if default := defaults.get(each) or named.get(each):
                found |= self._scan([default])
            self._flow(each.arg, found)
            uses |= found
            (self._bound if self._depth else self._locals).add(each.arg)
        if node.returns:
            self._flow(RESULT, found := self._annotation(node.returns))
            uses |= found
        return uses

    def _annotation(self, node: ast.expr | None) -> set[str]:
        return self._scan([node], is_annotation=True) if node else set()

    def _block(self, block: Iterable[Any]) -> None:
        for node in block:
            kind = type(node)
            if kind is ast.Import or kind is ast.ImportFrom:
                imports = list(_imports(node))
                self._imports += imports
                for each in imports:
                    self._uses.add(each["bound"])
                    self._not_local.add(each["bound"])
            elif kind is ast.Global:
                self._not_local.update(node.names)
            elif kind in _FUNCTIONS or kind is ast.ClassDef:
                self._inner_definition(node)
            elif kind is not ast.Nonlocal:
                self._own_expressions(node)
                for field in BLOCK_FIELDS[kind]:
                    self._block(getattr(node, field))

    def _inner_definition(self, node: Any) -> None:
        self._depth += 1
        if isinstance(node, ast.ClassDef):
            self._scan([*node.decorator_list, *node.bases, *node.keywords])
        else:
            self._nested.append(node.name)
            self._header(node)
        self._block(node.body)
        self._depth -= 1
        self._flow(node.name, {INNER})
        self._bound.add(node.name)

    def _own_expressions(self, node: Any) -> None:
        kind = type(node)
        if kind is ast.Expr:
            value = node.value.value if type(node.value) is ast.Await else node.value
            if type(value) is ast.Constant:  # A docstring says nothing about the code.
                return
            found = self._scan([value])
            if type(value) is ast.Call and (value.args or value.keywords):
                callee = self._written(value.func)
                self._store("argument", callee, found - {callee})
                if type(value.func) is ast.Attribute:
                    self._flow(callee.partition(".")[0], found)
        elif kind is ast.Return:
            self._flow(RESULT, self._scan([node.value]))
        elif kind is ast.AnnAssign:
            self._scan([node.target, node.value], self._annotation(node.annotation))
        else:
            self._scan([node])

    def _scan(
        self, pending: list[Any], found: set[str] | None = None, *, is_annotation: bool = False
    ) -> set[str]:
        """The uses in some expressions. Whatever they bind or store may come from any of those."""
        found = found or set()
        attributes = self._attributes
        taken = set() if is_annotation else self._taken
        callees = set()
        bound: list[str] = []
        stored: list[tuple[str, str]] = []
        has_own_scope = False
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Name:
                if type(node.ctx) is ast.Store:
                    bound.append(node.id)
                else:
                    found.add(node.id)
                    if node not in callees:
                        taken.add(node.id)
            elif kind is ast.Constant:
                if type(text := node.value) is str:
                    if is_annotation:
                        found.update(_DOTTED_NAME.findall(text))
                    elif text.isidentifier():
                        attributes.add(text)
                        taken.add(text)
            elif kind is ast.Attribute:
                if type(node.ctx) is ast.Store:
                    stored.append(("attribute", self._written(node)))
                    pending.append(node.value)
                    continue
                if node not in callees:
                    taken.add(node.attr)
                parts = []
                while type(node) is ast.Attribute:
                    parts.append(node.attr)
                    node = node.value
                attributes.update(parts)
                if type(node) is ast.Name:
                    parts.append("" if node.id == self._receiver else node.id)
                    found.add(".".join(reversed(parts)))
                else:
                    pending.append(node)
            elif kind is ast.Call:
                callee = node.func
                callees.add(callee)
                self._called.add(called := _last_name(callee))
                if called in _CALLS_AN_ARGUMENT:
                    given = (*node.args, *(each.value for each in node.keywords))
                    self._called.update(map(_last_name, given))
                pending.append(callee)
                pending += node.args
                for keyword in node.keywords:
                    pending.append(keyword.value)
                    if keyword.arg:
                        found.add(f"={keyword.arg}")
                if type(callee) is ast.Attribute:
                    if callee.attr in _ADDS_TO_CONTAINER:
                        key = node.args[0] if len(node.args) > 1 else None
                        stored += self._stored_in(callee.value, key)
                    elif self._owner and _is_call_of(callee.value, "super"):
                        found.add(f".{callee.attr}")
                elif _is_call_of(node, "setattr") and (name := _second_identifier(node)):
                    stored.append(("attribute", f"{self._written(node.args[0])}.{name}"))
                elif _is_call_of(node, "getattr") and (name := _second_identifier(node)):
                    found.add(f"{self._written(node.args[0])}.{name}")
            elif fields := EXPRESSION_FIELDS.get(kind):
                for field in fields:
                    child = getattr(node, field)
                    if type(child) is list:
                        pending += child
                    else:
                        pending.append(child)
                if kind is ast.Dict:
                    found.update([f"={key}" for key in map(_identifier, node.keys) if key])
                elif kind is ast.Subscript and type(node.ctx) is ast.Store:
                    stored += self._stored_in(node.value, node.slice)
                    if name := _identifier(node.slice):
                        found.add(f"={name}")
                elif kind is ast.Yield or kind is ast.YieldFrom:
                    stored.append(("item", RESULT))
                elif kind is ast.comprehension or kind is ast.Lambda:
                    has_own_scope = True
                    if kind is ast.Lambda:
                        found.add(INNER)
                elif (kind is ast.MatchAs or kind is ast.ExceptHandler) and node.name:
                    bound.append(node.name)
        self._uses |= found
        if bound:
            self._bound.update(bound)
            if not (self._depth or has_own_scope):
                self._locals.update(bound)
            for name in bound:
                self._flow(name, found)
        for how, target in stored:
            # `app.state.graph` is followed by its own name, so the rest of `app` is left out.
            if how != "attribute" or target.count(".") < 2:
                self._flow(target.partition(".")[0], found)
            if target != RESULT:
                self._store(how, target, found)
        return found

    def _stored_in(self, container: ast.expr, key: ast.expr | None) -> list[tuple[str, str]]:
        written, name = self._written(container), _identifier(key)
        return [("item", written), *([("key", f"{written}.{name}")] if name else [])]

    def _written(self, node: ast.expr) -> str:
        """As a use is written. An item stands for its container."""
        parts = []
        while isinstance(node, ast.Attribute | ast.Subscript):
            if isinstance(node, ast.Attribute):
                parts.append(node.attr)
            node = node.value
        head = node.id if isinstance(node, ast.Name) else UNNAMED
        return ".".join(["" if head == self._receiver else head, *reversed(parts)])

    def _flow(self, name: str, sources: set[str]) -> None:
        if name and name != UNNAMED:
            self._flows.setdefault(name, set()).update(sources)

    def _store(self, how: str, target: str, sources: set[str]) -> None:
        if target:
            self._stores.setdefault((how, target), set()).update(sources)


def _last_name(node: ast.expr) -> str:
    return node.id if type(node) is ast.Name else getattr(node, "attr", UNNAMED)


def _identifier(node: ast.expr | None) -> str | None:
    text = node.value if isinstance(node, ast.Constant) else None
    return text if isinstance(text, str) and text.isidentifier() else None


def _second_identifier(call: ast.Call) -> str | None:
    return _identifier(call.args[1]) if len(call.args) > 1 else None


def _is_call_of(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name
