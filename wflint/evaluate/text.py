"""Builds strings from parts, some of which may be unknown."""

import re
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from wflint.evaluate.budget import MAX_TEXT
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.plain import TOO_LARGE, compute, require_room
from wflint.evaluate.values import Template, Unknown, Value, first_gap
from wflint.source.file import Site

_MAX_PIECES = 100
_PERCENT_FIELD = re.compile(r"%(?:\((?P<key>[^()]*)\))?(?P<spec>[-#0 +.\d]*[a-zA-Z%])|%")
_FIELD_STEP = re.compile(r"\.([^.[]+)|\[([^]]+)\]")


def is_text(value: Value) -> bool:
    return isinstance(value, str | Template)


def concatenate(vm: Interpreter, parts: Iterable[Value], at: Site) -> Value:
    """Joins strings, templates and unknown values."""
    literals: list[list[str]] = [[]]
    pieces: list[Unknown] = []
    for part in parts:
        if isinstance(part, str):
            literals[-1].append(part)
        elif isinstance(part, Template):
            vm.texts_let_out.add(part.symbol)
            literals[-1].append(part.literals[0])
            literals += [[literal] for literal in part.literals[1:]]
            pieces += part.pieces
        else:
            literals.append([])
            pieces.append(part if isinstance(part, Unknown) else vm.unknown(at, "is not text"))
    length = sum(len(text) for literal in literals for text in literal)
    if length > MAX_TEXT or len(pieces) > _MAX_PIECES:
        return vm.unknown(at, TOO_LARGE)
    vm.budget.spent += length // 100
    texts = tuple(map("".join, literals))
    return Template(texts, tuple(pieces)) if pieces else texts[0]


def format_value(
    vm: Interpreter, value: Value, conversion: str | None, spec: Value, at: Site
) -> Value:
    value = vm.paths.known.refine(value)
    vm.note_use(value, "shown", at)
    if spec == "" and conversion in (None, "s") and type(value) in (str, Template):
        return value
    if spec == "" and conversion in (None, "s") and isinstance(value, Unknown):
        return Template(("", ""), (value,))
    return compute(vm, at, _format, (value, conversion, spec))


def fill_braces(
    vm: Interpreter,
    pattern: str,
    positional: Sequence[Value],
    named: Mapping[str, Value],
    at: Site,
) -> Value:
    """`str.format`."""
    automatic = iter(range(len(positional) + 1))

    def look_up(field: str) -> Value:
        first = re.split(r"[.[]", field)[0]
        value = named[first] if first.isidentifier() else positional[int(first or next(automatic))]
        for attribute, key in _FIELD_STEP.findall(field):
            if attribute:
                value = vm.attribute(value, attribute, at)
            else:
                value = vm.item(value, int(key) if key.isdecimal() else key, at)
        return value

    def parts(pattern: str) -> Iterator[Value]:
        for literal, field, spec, conversion in string.Formatter().parse(pattern):
            yield literal
            if field is not None:
                value = look_up(field)
                yield format_value(
                    vm, value, conversion, concatenate(vm, parts(spec or ""), at), at
                )

    if gap := first_gap(positional):
        return gap.derive(pattern)
    try:
        return concatenate(vm, parts(pattern), at)
    except (LookupError, ValueError):
        return vm.unknown(at, "has a field with no known value")


def fill_percents(vm: Interpreter, pattern: str, operand: Value, at: Site) -> Value:
    """`str % operand`."""
    values = list(operand) if isinstance(operand, tuple) else [operand]
    if gap := first_gap(values):
        return gap.derive(pattern)
    parts: list[Value] = []
    position = 0
    for field in _PERCENT_FIELD.finditer(pattern):
        parts.append(pattern[position : field.start()])
        position = field.end()
        if field[0] == "%%":
            parts.append("%")
        elif field["spec"] is None:
            return vm.unknown(at, "has a field that is not followed")
        else:
            if field["key"] is not None:
                value = vm.item(operand, field["key"], at)
            else:
                value = values.pop(0) if values else vm.unknown(at, "has too few values", operand)
            keeps = field["spec"] == "s" and isinstance(value, Template)
            parts.append(value if keeps else compute(vm, at, _percent, (field["spec"], value)))
    return concatenate(vm, [*parts, pattern[position:]], at)


def _require_modest_width(spec: str) -> None:
    for digits in re.findall(r"\d+", spec):
        require_room(float(digits), MAX_TEXT)


def _format(value: Any, conversion: str | None, spec: str) -> str:
    _require_modest_width(spec)
    return format(string.Formatter().convert_field(value, conversion), spec)


def _percent(spec: str, value: Any) -> str:
    _require_modest_width(spec)
    return f"%{spec}" % (value,)
