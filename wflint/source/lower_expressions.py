"""Lowers libcst's expressions. Everything is visited in source order, for the cursor's sake."""

import ast
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal

import libcst as cst

from wflint.source import syntax
from wflint.source.cursor import Cursor
from wflint.source.file import Site, SourceFile
from wflint.source.host import without_warnings
from wflint.source.syntax import Expression
from wflint.source.usage import Names, frozen

_SINGLETONS = {"True": True, "False": False, "None": None}
_UNARY = {"Not": "not", "Minus": "-", "Plus": "+", "BitInvert": "~"}
_BRACKETS = {"list": "[]", "set": "{}", "dict": "{}"}


class ExpressionLowering:
    """Has one method for each kind of libcst node, named after it."""

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.cursor = Cursor(file)
        self.take = self.cursor.take
        self.since = self.cursor.since
        self.names = Names()

    def expression(self, node: Any) -> Expression:
        brackets = [self.take("(") for _ in node.lpar] if node.lpar else ()
        lowered: Expression = getattr(self, f"_{type(node).__name__}")(node)
        for _ in node.rpar:
            self.take(")")
        if brackets and not isinstance(lowered, syntax.Name | syntax.Constant | syntax.Function):
            return lowered._replace(at=self.since(brackets[0]))
        return lowered

    def optional(self, node: cst.BaseExpression | None) -> Expression | None:
        return None if node is None else self.expression(node)

    def identifier(self, node: cst.Name) -> syntax.Name:
        spelling = node.value
        name = spelling if spelling.isascii() else unicodedata.normalize("NFKC", spelling)
        return syntax.Name(self.cursor.take_name(spelling), name)

    def arguments(self, nodes: Iterable[cst.Arg]) -> tuple[syntax.Argument, ...]:
        lowered = []
        for node in nodes:
            keyword = self.identifier(node.keyword) if node.keyword else None
            value = self.expression(node.value)
            if isinstance(value, syntax.Name):
                self.names.passed.add(value.id)
            at = self.since(keyword.at) if keyword else value.at
            lowered.append(syntax.Argument(at, keyword.id if keyword else None, node.star, value))
        return tuple(lowered)

    def function(
        self,
        name: syntax.Name,
        node: cst.FunctionDef | cst.Lambda,
        lower_body: Callable[[], syntax.Block],
    ) -> syntax.Function:
        parameters = tuple(self._parameters(node.params))
        returns = self.annotation(getattr(node, "returns", None))
        outer, self.names = self.names, Names(name.id)
        body = lower_body()
        inner, self.names = self.names, outer
        outer.include(inner)
        return syntax.Function(
            name.at,
            name.id,
            parameters,
            body,
            returns,
            is_async=getattr(node, "asynchronous", None) is not None,
            is_generator=inner.yields,
            global_names=frozen(inner.global_names),
            nonlocal_names=frozen(inner.nonlocal_names),
            usage=inner.usage(),
            end=self.cursor.here().end,
            gives_no_items=inner.returns_empty == {True},
        )

    def annotation(self, node: cst.Annotation | None) -> Expression | None:
        return self.expression(node.annotation) if node else None

    def _parameters(self, node: cst.Parameters) -> Iterator[syntax.Parameter]:
        groups: dict[Any, Sequence[object]] = {
            "positional": node.posonly_params,
            "either": node.params,
            "*": [node.star_arg],
            "keyword": node.kwonly_params,
            "**": [node.star_kwarg],
        }
        for kind, group in groups.items():
            for parameter in group:
                if isinstance(parameter, cst.Param):
                    name = self.identifier(parameter.name).id
                    annotation = self.annotation(parameter.annotation)
                    yield syntax.Parameter(name, kind, self.optional(parameter.default), annotation)

    def _Name(self, node: cst.Name) -> Expression:
        name = self.identifier(node)
        if node.value in _SINGLETONS:
            return syntax.Constant(name.at, _SINGLETONS[node.value])
        self.names.read.add(name.id)
        return name

    def _Integer(self, node: cst.Integer) -> Expression:
        return syntax.Constant(self.take(node.value), int(node.value, base=0))

    def _Float(self, node: cst.Float) -> Expression:
        return syntax.Constant(self.take(node.value), float(node.value))

    def _Imaginary(self, node: cst.Imaginary) -> Expression:
        return syntax.Constant(self.take(node.value), complex(node.value))

    def _Ellipsis(self, node: cst.Ellipsis) -> Expression:
        return syntax.Constant(self.take("..."), ...)

    def _SimpleString(self, node: cst.SimpleString) -> Expression:
        is_plain = node.value[0] in "'\"" and "\\" not in node.value
        value = node.raw_value if is_plain else _literal(node.value)
        return syntax.Constant(self.take(node.value), value)

    def _ConcatenatedString(self, node: cst.BaseExpression) -> Expression:
        pieces = []
        while isinstance(node, cst.ConcatenatedString):
            pieces.append(self.expression(node.left))
            node = node.right
        pieces.append(self.expression(node))
        at = self.since(pieces[0].at)
        parts: list[str | syntax.Field] = []
        for piece in pieces:
            if isinstance(piece, syntax.Text):
                parts += piece.parts
            elif isinstance(piece, syntax.Constant) and isinstance(piece.value, str):
                parts.append(piece.value)
            else:
                return syntax.Unsupported(at)
        return syntax.Text(at, tuple(parts))

    def _FormattedString(self, node: cst.FormattedString | cst.TemplatedString) -> Expression:
        start = self.take(node.start)
        parts = tuple(self._text_parts(node.parts, is_raw="r" in node.prefix))
        self.take(node.end)
        return syntax.Text(self.since(start), parts)

    def _TemplatedString(self, node: cst.TemplatedString) -> Expression:
        return syntax.Unsupported(self._FormattedString(node).at)

    def _text_parts(self, nodes: Iterable[Any], *, is_raw: bool) -> Iterator[str | syntax.Field]:
        for node in nodes:
            if isinstance(node, cst.FormattedStringText | cst.TemplatedStringText):
                self.take(node.value)
                text = node.value.replace("{{", "{").replace("}}", "}")
                yield text if is_raw or "\\" not in text else _unescape(text)
                continue
            brace = self.take("{")
            value = self.expression(node.expression)
            if node.equal:
                self.take("=")
                yield self.since(brace).text[1:]
            if node.conversion:
                self.take(f"!{node.conversion}")
            spec = None
            if node.format_spec is not None:
                colon = self.take(":")
                spec = syntax.Text(colon, tuple(self._text_parts(node.format_spec, is_raw=is_raw)))
            self.take("}")
            yield syntax.Field(
                value, node.conversion or ("r" if node.equal and not spec else None), spec
            )

    def _Attribute(self, node: Any) -> Expression:
        trailers: list[Any] = []
        while not trailers or (isinstance(node, _TRAILERS) and not node.lpar):
            trailers.append(node)
            node = node.func if isinstance(node, cst.Call) else node.value
        head = self.expression(node)
        last_name = head.at
        links: list[syntax.Attribute | syntax.Call | syntax.Index] = []
        for trailer in reversed(trailers):
            if isinstance(trailer, cst.Attribute):
                last_name, name = self.identifier(trailer.attr)
                self.names.read.add(name)
                links.append(syntax.Attribute(self.since(head.at), name))
            elif isinstance(trailer, cst.Call):
                self.take("(")
                arguments = self.arguments(trailer.args)
                self.take(")")
                links.append(syntax.Call(self.since(head.at), last_name, arguments))
            else:
                key = self._key(trailer)
                links.append(syntax.Index(self.since(head.at), key))
        return syntax.Chain(self.since(head.at), head, tuple(links))

    _Call = _Subscript = _Attribute

    def _key(self, node: cst.Subscript) -> Expression:
        bracket = self.take("[")
        keys = [self._slice(element.slice) for element in node.slice]
        self.take("]")
        if len(keys) == 1 and not isinstance(node.slice[0].comma, cst.Comma):
            return keys[0]
        return syntax.Display(self.since(bracket), "tuple", tuple(keys))

    def _slice(self, node: Any) -> Expression:
        if isinstance(node, cst.Index):
            return self.expression(node.value)
        start = self.cursor.here()
        absent = syntax.Constant(start, None)
        bounds = [self.optional(bound) or absent for bound in (node.lower, node.upper, node.step)]
        return syntax.Slice(self.since(start), tuple(bounds))

    def _StarredElement(self, node: cst.StarredElement | cst.StarredDictElement) -> Expression:
        star = self.take("*")
        value = self.expression(node.value)
        return syntax.Star(self.since(star), value)

    def _item(self, node: Any) -> Expression:
        if isinstance(node, cst.Element):
            return self.expression(node.value)
        if isinstance(node, cst.DictElement | cst.DictComp):
            key, value = self.expression(node.key), self.expression(node.value)
            return syntax.Display(self.since(key.at), "tuple", (key, value))
        return self._StarredElement(node)

    def _Tuple(self, node: cst.Tuple) -> Expression:
        items = tuple([self._item(element) for element in node.elements])
        return syntax.Display(
            self.since(items[0].at) if items else self.cursor.here(), "tuple", items
        )

    def _List(self, node: cst.List | cst.Set | cst.Dict) -> Expression:
        kind: Any = type(node).__name__.lower()
        start = self.take(_BRACKETS[kind][0])
        items = tuple([self._item(element) for element in node.elements])
        self.take(_BRACKETS[kind][1])
        return syntax.Display(self.since(start), kind, items)

    _Set = _Dict = _List

    def _GeneratorExp(self, node: cst.GeneratorExp) -> Expression:
        item = self.expression(node.elt)
        clauses = tuple(self._clauses(node.for_in))
        return syntax.Comprehension(self.since(item.at), "list", item, clauses, is_generator=True)

    def _ListComp(self, node: cst.ListComp) -> Expression:
        return self._comprehension("list", node.for_in, lambda: self.expression(node.elt))

    def _SetComp(self, node: cst.SetComp) -> Expression:
        return self._comprehension("set", node.for_in, lambda: self.expression(node.elt))

    def _DictComp(self, node: cst.DictComp | cst.StarredDictComp) -> Expression:
        return self._comprehension("dict", node.for_in, lambda: self._item(node))

    _StarredDictComp = _DictComp

    def _comprehension(
        self,
        kind: Literal["list", "set", "dict"],
        for_in: cst.CompFor,
        lower_item: Callable[[], Expression],
    ) -> Expression:
        start = self.take(_BRACKETS[kind][0])
        item = lower_item()
        clauses = tuple(self._clauses(for_in))
        self.take(_BRACKETS[kind][1])
        return syntax.Comprehension(self.since(start), kind, item, clauses)

    def _clauses(self, node: cst.CompFor | None) -> Iterator[syntax.Clause]:
        while node:
            target, iterable = self.expression(node.target), self.expression(node.iter)
            filters = tuple([self.expression(condition.test) for condition in node.ifs])
            yield syntax.Clause(target, iterable, filters)
            node = node.inner_for_in

    def _UnaryOperation(self, node: cst.UnaryOperation) -> Expression:
        operator = _UNARY[type(node.operator).__name__]
        start = self.take(operator)
        operand = self.expression(node.expression)
        return syntax.Unary(self.since(start), operator, operand)

    def _BinaryOperation(self, node: cst.BinaryOperation) -> Expression:
        left, right = self.expression(node.left), self.expression(node.right)
        return syntax.Binary(self.since(left.at), type(node.operator).__name__, left, right)

    def _BooleanOperation(self, node: cst.BooleanOperation) -> Expression:
        left, right = self.expression(node.left), self.expression(node.right)
        operator: Any = type(node.operator).__name__.lower()
        return syntax.ShortCircuit(self.since(left.at), operator, left, right)

    def _Comparison(self, node: cst.Comparison) -> Expression:
        left = self.expression(node.left)
        tests: list[Expression] = []
        for target in node.comparisons:
            right = self.expression(target.comparator)
            tests.append(
                syntax.Binary(self.since(left.at), type(target.operator).__name__, left, right)
            )
            left = right
        return self.joined("and", tests, self.since(tests[0].at))

    def joined(
        self, operator: Literal["and", "or"], tests: list[Expression], at: Site
    ) -> Expression:
        result = tests[0] if tests else syntax.Constant(at, True)
        for test in tests[1:]:
            result = syntax.ShortCircuit(at, operator, result, test)
        return result

    def _IfExp(self, node: cst.IfExp) -> Expression:
        then, test, otherwise = map(self.expression, (node.body, node.test, node.orelse))
        return syntax.Conditional(self.since(then.at), test, then, otherwise)

    def _NamedExpr(self, node: cst.NamedExpr) -> Expression:
        target, value = self.expression(node.target), self.expression(node.value)
        return syntax.Walrus(self.since(target.at), target, value)

    def _Await(self, node: cst.Await) -> Expression:
        start = self.take("await")
        value = self.expression(node.expression)
        return syntax.Await(self.since(start), value)

    def _Yield(self, node: cst.Yield) -> Expression:
        start = self.take("yield")
        self.names.yields = True
        if isinstance(node.value, cst.From):
            value: Expression | None = syntax.Star(start, self.expression(node.value.item))
        else:
            value = self.optional(node.value)
        return syntax.Yield(self.since(start), value or syntax.Constant(start, None))

    def _Lambda(self, node: cst.Lambda) -> Expression:
        def lower_body() -> syntax.Block:
            value = self.expression(node.body)
            return (syntax.Jump(value.at, "return", value),)

        keyword = self.take("lambda")
        function = self.function(syntax.Name(keyword, "<lambda>"), node, lower_body)
        return function._replace(at=self.since(keyword))


_TRAILERS = (cst.Attribute, cst.Call, cst.Subscript)


def _unescape(text: str) -> str:
    # The padding keeps a final quote or backslash from running into the closing quotes.
    quotes = "'''" if '"""' in text else '"""'
    unescaped: str = _literal(f"{quotes}{text} {quotes}")
    return unescaped[:-1]


def _literal(text: str) -> Any:
    with without_warnings():
        return ast.literal_eval(text)
