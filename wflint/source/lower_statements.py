"""Lowers libcst's statements."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import libcst as cst

from wflint.source import syntax
from wflint.source.lower_patterns import PatternLowering
from wflint.source.syntax import Block, Expression, Statement


class StatementLowering(PatternLowering):
    def module(self, node: cst.Module) -> syntax.Module:
        body = self.statements(node.body)
        return syntax.Module(self.file, tuple(body), self.names.usage(), len(self.file.text))

    def statements(self, nodes: Iterable[cst.CSTNode]) -> Block:
        lowered: list[Statement] = []
        for node in nodes:
            lowered += getattr(self, f"_{type(node).__name__}")(node)
        return tuple(lowered)

    def block(self, node: cst.BaseSuite) -> Block:
        return self.statements(node.body)

    def function_body(self, node: cst.BaseSuite) -> Block:
        return self.block(node)

    def _SimpleStatementLine(self, node: cst.SimpleStatementLine) -> Block:
        return self.statements(node.body)

    def _suite(self, clause: cst.Else | cst.Finally | None) -> Block:
        return () if clause is None else self.block(clause.body)

    def _target(self, node: cst.BaseExpression) -> Expression:
        target = self.expression(node)
        self._note_assignment(target)
        return target

    def _note_assignment(self, target: Expression) -> None:
        if isinstance(target, syntax.Display):
            for item in target.items:
                self._note_assignment(item)
        elif isinstance(target, syntax.Chain) and self.names.name not in syntax.CONSTRUCTORS:
            last = target.links[-1]
            if isinstance(last, syntax.Attribute):
                self.names.assigned_attributes.add(last.name)

    def _Expr(self, node: cst.Expr) -> Block:
        value = self.expression(node.value)
        if isinstance(value, syntax.Chain) and isinstance(last := value.links[-1], syntax.Call):
            value = value._replace(links=(*value.links[:-1], last._replace(is_discarded=True)))
        return () if isinstance(value, syntax.Constant) else (value,)

    def _Pass(self, node: cst.Pass) -> Block:
        return ()

    def _Assign(self, node: cst.Assign) -> Block:
        targets = tuple([self._target(target.target) for target in node.targets])
        return (syntax.Assign(targets[0].at, targets, self.expression(node.value)),)

    def _AnnAssign(self, node: cst.AnnAssign) -> Block:
        target, annotation = self._target(node.target), self.annotation(node.annotation)
        return (syntax.Assign(target.at, (target,), self.optional(node.value), annotation),)

    def _AugAssign(self, node: cst.AugAssign) -> Block:
        target, value = self._target(node.target), self.expression(node.value)
        operator = type(node.operator).__name__.removesuffix("Assign")
        return (syntax.AugmentedAssign(self.since(target.at), operator, target, value),)

    def _Del(self, node: cst.Del) -> Block:
        target = self._target(node.target)
        targets = target.items if isinstance(target, syntax.Display) else (target,)
        return tuple(syntax.Delete(each.at, each) for each in targets)

    def _TypeAlias(self, node: cst.TypeAlias) -> Block:
        self.take("type")
        name = self.identifier(node.name)
        self._skip_type_parameters(node.type_parameters)
        return (
            syntax.Assign(name.at, (name,), syntax.Unsupported(self.expression(node.value).at)),
        )

    def _skip_type_parameters(self, node: cst.TypeParameters | None) -> None:
        for parameter in node.params if node else ():
            self.identifier(parameter.param.name)
            self.optional(getattr(parameter.param, "bound", None))
            self.optional(parameter.default)

    def _Global(self, node: cst.Global | cst.Nonlocal) -> Block:
        names = {self.identifier(item.name).id for item in node.names}
        self.names.declare(names, is_global=isinstance(node, cst.Global))
        return ()

    _Nonlocal = _Global

    def _Return(self, node: cst.Return) -> Block:
        is_empty = isinstance(node.value, cst.List | cst.Tuple) and not node.value.elements
        self.names.returns_empty.add(is_empty)
        return (syntax.Jump(self.take("return"), "return", self.optional(node.value)),)

    def _Raise(self, node: cst.Raise) -> Block:
        jump = syntax.Jump(self.take("raise"), "raise", self.optional(node.exc))
        self.optional(node.cause.item if node.cause else None)
        return (jump,)

    def _Break(self, node: cst.Break) -> Block:
        return (syntax.Jump(self.take("break"), "break"),)

    def _Continue(self, node: cst.Continue) -> Block:
        return (syntax.Jump(self.take("continue"), "continue"),)

    def _Assert(self, node: cst.Assert) -> Block:
        at, test = self.take("assert"), self.expression(node.test)
        self.optional(node.msg)
        failure = syntax.Jump(at, "raise", syntax.Name(at, "AssertionError"))
        return (syntax.If(at, test, (), (failure,), "assert"),)

    def _Import(self, node: cst.Import | cst.LazyImport) -> Iterator[Statement]:
        at = self.take("import")
        for module, alias in self._aliases(node.names):
            yield syntax.Import(self.since(at), module, None, alias)

    def _ImportFrom(self, node: cst.ImportFrom | cst.LazyImportFrom) -> Iterator[Statement]:
        at = self.take("from")
        for _ in node.relative:
            self.take(".")
        module = "." * len(node.relative) + (self._dotted(node.module) if node.module else "")
        names = (
            [("*", None)] if isinstance(node.names, cst.ImportStar) else self._aliases(node.names)
        )
        for name, alias in names:
            yield syntax.Import(self.since(at), module, name, alias)

    _LazyImport, _LazyImportFrom = _Import, _ImportFrom

    def _aliases(self, nodes: Sequence[cst.ImportAlias]) -> Iterable[tuple[str, str | None]]:
        for node in nodes:
            yield self._dotted(node.name), self._alias(node.asname)

    def _alias(self, node: cst.AsName | None) -> str | None:
        return self._dotted(node.name) if node else None

    def _dotted(self, node: Any) -> str:
        if isinstance(node, cst.Attribute):
            return f"{self._dotted(node.value)}.{self.identifier(node.attr).id}"
        return self.identifier(node).id

    def _If(self, node: cst.If) -> Block:
        at, test, then = self.take("if"), self.expression(node.test), self.block(node.body)
        rest = (
            self._If(node.orelse) if isinstance(node.orelse, cst.If) else self._suite(node.orelse)
        )
        return (syntax.If(at, test, then, rest),)

    def _While(self, node: cst.While) -> Block:
        at, test = self.take("while"), self.expression(node.test)
        return (syntax.While(at, test, self.block(node.body), self._suite(node.orelse)),)

    def _For(self, node: cst.For) -> Block:
        at, target, iterable = (
            self.take("for"),
            self._target(node.target),
            self.expression(node.iter),
        )
        body, otherwise = self.block(node.body), self._suite(node.orelse)
        return (syntax.For(at, target, iterable, body, otherwise, bool(node.asynchronous)),)

    def _Try(self, node: cst.Try | cst.TryStar) -> Block:
        at, body = self.take("try"), self.block(node.body)
        handlers = tuple([self._handler(handler) for handler in node.handlers])
        return (
            syntax.Try(at, body, handlers, self._suite(node.orelse), self._suite(node.finalbody)),
        )

    _TryStar = _Try

    def _handler(self, node: cst.ExceptHandler | cst.ExceptStarHandler) -> syntax.Handler:
        keyword, catches = self.take("except"), self.optional(node.type)
        at, name = self.since(keyword), self._alias(node.name)
        is_group = isinstance(node, cst.ExceptStarHandler)
        return syntax.Handler(at, catches, name, self.block(node.body), is_group)

    def _With(self, node: cst.With) -> Block:
        self.take("with")
        items = [
            (self.expression(item.item), self._target(item.asname.name) if item.asname else None)
            for item in node.items
        ]
        body = self.block(node.body)
        for manager, target in reversed(items):
            body = (syntax.With(manager.at, manager, target, body, bool(node.asynchronous)),)
        return body

    def _Match(self, node: cst.Match) -> Block:
        self.take("match")
        value = self.expression(node.subject)
        subject = syntax.Name(value.at, f"<subject {value.at.start}>")
        cases = []
        for case in node.cases:
            at = self.take("case")
            tests = [
                self.pattern(case.pattern, subject),
                *filter(None, [self.optional(case.guard)]),
            ]
            at = self.since(at)
            cases.append((at, self.joined("and", tests, at), self.block(case.body)))
        rest: Block = ()
        for at, test, body in reversed(cases):
            rest = (syntax.If(at, test, body, rest, "case"),)
        return (syntax.Assign(value.at, (subject,), value), *rest)

    def _FunctionDef(self, node: cst.FunctionDef | cst.ClassDef) -> Block:
        decorators = tuple([self.expression(each.decorator) for each in node.decorators])
        name = self.identifier(node.name)
        self._skip_type_parameters(node.type_parameters)
        value: syntax.Function | syntax.Class
        if isinstance(node, cst.ClassDef):
            arguments = self.arguments([*node.bases, *node.keywords])
            body = self.block(node.body)
            value = syntax.Class(self.since(name.at), name.id, arguments, body)
        else:
            value = self.function(name, node, lambda: self.function_body(node.body))
        return (syntax.Definition(name.at, decorators, value),)

    _ClassDef = _FunctionDef
