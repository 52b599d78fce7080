"""Lowers the patterns of `match` to ordinary tests, so that nothing later need know them."""

from typing import Any

import libcst as cst

from wflint.source import syntax
from wflint.source.file import Site
from wflint.source.lower_expressions import ExpressionLowering
from wflint.source.syntax import Expression


class PatternLowering(ExpressionLowering):
    def pattern(self, node: Any, subject: Expression) -> Expression:
        """An expression that is true if `subject` matches, and that binds the captures."""
        start = self.cursor.here()
        tests: list[Expression] = getattr(self, f"_{type(node).__name__}")(node, subject)
        return self.joined("and", tests, self.since(start))

    def _MatchValue(self, node: Any, subject: Expression) -> list[Expression]:
        value = self.expression(node.value)
        operator = "Is" if isinstance(node, cst.MatchSingleton) else "Equal"
        return [syntax.Binary(value.at, operator, subject, value)]

    _MatchSingleton = _MatchValue

    def _MatchAs(self, node: cst.MatchAs, subject: Expression) -> list[Expression]:
        tests = [self.pattern(node.pattern, subject)] if node.pattern else []
        return [*tests, *self._capture(node.name, subject)]

    def _MatchOr(self, node: cst.MatchOr, subject: Expression) -> list[Expression]:
        tests = [self.pattern(choice.pattern, subject) for choice in node.patterns]
        return [self.joined("or", tests, self.since(tests[0].at))]

    def _MatchList(
        self, node: cst.MatchList | cst.MatchTuple, subject: Expression
    ) -> list[Expression]:
        at = self.cursor.here()
        tests: list[Expression] = []
        count, starred = len(node.patterns), False
        for position, element in enumerate(node.patterns):
            if isinstance(element, cst.MatchStar):
                starred = True
                tests += self._capture(element.name, syntax.Unsupported(at))
            else:
                key = syntax.Constant(at, position - count if starred else position)
                tests.append(self.pattern(element.value, _item(subject, key)))
        kinds = syntax.Display(at, "tuple", (syntax.Name(at, "list"), syntax.Name(at, "tuple")))
        length, fixed = _call(at, "len", subject), syntax.Constant(at, count - starred)
        fits = syntax.Binary(at, "GreaterThanEqual" if starred else "Equal", length, fixed)
        return [_call(at, "isinstance", subject, kinds), fits, *tests]

    _MatchTuple = _MatchList

    def _MatchMapping(self, node: cst.MatchMapping, subject: Expression) -> list[Expression]:
        at = self.cursor.here()
        tests = [_call(at, "isinstance", subject, syntax.Name(at, "dict"))]
        for element in node.elements:
            key = self.expression(element.key)
            tests.append(syntax.Binary(key.at, "In", key, subject))
            tests.append(self.pattern(element.pattern, _item(subject, key)))
        return [*tests, *self._capture(node.rest, syntax.Unsupported(at))] if node.rest else tests

    def _MatchClass(self, node: cst.MatchClass, subject: Expression) -> list[Expression]:
        kind = self.expression(node.cls)
        tests = [_call(kind.at, "isinstance", subject, kind)]
        tests += [self.pattern(part.value, syntax.Unsupported(kind.at)) for part in node.patterns]
        for keyword in node.kwds:
            at, name = self.identifier(keyword.key)
            attribute = syntax.Chain(at, subject, (syntax.Attribute(at, name),))
            tests.append(self.pattern(keyword.pattern, attribute))
        return tests

    def _capture(self, node: cst.Name | None, value: Expression) -> list[Expression]:
        if node is None:
            self.take("_")
            return []
        name = self.identifier(node)
        # A tuple of one is true whatever it holds.
        return [syntax.Display(name.at, "tuple", (syntax.Walrus(name.at, name, value),))]


def _item(subject: Expression, key: Expression) -> Expression:
    return syntax.Chain(key.at, subject, (syntax.Index(key.at, key),))


def _call(at: Site, builtin: str, *values: Expression) -> Expression:
    arguments = tuple(syntax.Argument(at, None, "", value) for value in values)
    return syntax.Chain(at, syntax.Name(at, builtin), (syntax.Call(at, at, arguments),))
