"""Turns the evaluator's values into plain data, for every front end."""

import enum
from collections.abc import Hashable, Iterable, Mapping
from itertools import islice
from typing import Any, Literal, NamedTuple

from wflint.evaluate import sources, values
from wflint.evaluate.blind import closure_of
from wflint.evaluate.choices import Pick
from wflint.evaluate.classes import Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.lasting import variable_of_the_application
from wflint.evaluate.sources import TYPED, Source, Sources, Supplied
from wflint.evaluate.values import (
    MISSING,
    Choice,
    Comparison,
    Gap,
    Split,
    Template,
    Unknown,
    Value,
    alternatives,
)
from wflint.facts import values as data
from wflint.facts.values import Data, Entry, Origin, Situation, Use
from wflint.frameworks.web.handlers import hosting_of_root
from wflint.source import syntax
from wflint.source.file import Site

_MAX_PARTS = 40
_MAX_TEXT = 200


class Room(NamedTuple):
    """How much of a value is described. Parts are often shared, so depth alone is no bound."""

    depth: int = 4
    parts: int = 500

    def __bool__(self) -> bool:
        return self.depth > 0 and self.parts > 0

    def among(self, count: int) -> "Room":
        return Room(self.depth - 1, self.parts // max(count, 1))


_ALL_ROOM = Room()


class Record(Model):
    """One of a framework's small data classes, such as `Command` or `Send`."""

    __slots__ = ("at", "fields", "kind")

    def __init__(self, kind: str, at: Site, fields: Mapping[str, Value]) -> None:
        self.kind = kind
        self.at = at
        self.fields = fields

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return self.fields[name] if name in self.fields else super().attribute(vm, name, at)

    def parts(self) -> Iterable[Value]:
        return self.fields.values()


class FreshValue(Source):
    """Something made anew each time that its line runs: a random id, or a store in memory."""

    __slots__ = ("born", "made")

    def __init__(self, vm: Interpreter, kind: str, at: Site) -> None:
        super().__init__(kind, at)
        self.born = vm.heap.mark().time
        self.made = situation(vm) if all(each.is_new for each in vm.stack.caches) else None
        """None once it may be kept for a later call."""
        if self.made and vm.stack.caches:  # Once, whichever way first asks.
            self.made = Situation(self.made.entry)


def number(vm: Interpreter, thing: Hashable) -> int:
    """Small, and unlike a hash the same in every process."""
    numbers: dict[Hashable, int] = vm.memo.setdefault(number, {})
    return numbers.setdefault(thing, len(numbers))


def entry(vm: Interpreter) -> Entry:
    root = vm.stack.root
    closure, (host, role) = closure_of(root.function), hosting_of_root(vm)
    kind: Literal["module", "function", "hosted"]
    kind = "hosted" if root.is_hosted else "function" if root.function else "module"
    if closure is None:
        return Entry(kind, root.at.location(), host=host, role=role)
    node = closure.node
    return Entry(kind, node.at.location(), node.name, tuple(closure.decorators), host, role)


def situation(vm: Interpreter) -> Situation:
    nodes = (each.node for each in vm.enclosures)
    loops = (node.at.location() for node in nodes if isinstance(node, syntax.For | syntax.While))
    branches = ((number(vm, each.test), each.holds) for each in vm.paths.assumptions)
    causes = (each.cause for each in vm.paths.assumptions)
    is_picked = any(isinstance(each, Split) and type(each.condition) is Pick for each in causes)
    return Situation(entry(vm), frozenset(loops), frozenset(branches), is_picked)


def origin(vm: Interpreter, source: Source) -> Origin:
    made = source.made if isinstance(source, FreshValue) else None
    default = source.default if isinstance(source, Supplied) else None
    constant = None if default is None else data.Constant(_plain(default))
    is_free = not source.is_limited if isinstance(source, Supplied) else source.kind == TYPED
    at = source.at.location()
    return Origin(source.kind, at, number(vm, source), made, constant, is_free)


def origins(vm: Interpreter, sources: Sources) -> frozenset[Origin]:
    return frozenset(origin(vm, each) for each in sorted(sources, key=lambda each: each.order))


def uses(source: Source) -> tuple[Use, ...]:
    return tuple(dict.fromkeys(map(use, source.uses)))


def use(noted: sources.Use) -> Use:
    at = noted.at.location()
    return Use(noted.kind, noted.steps, at, _plain(noted.detail), noted.is_attribute)


def describe(vm: Interpreter, value: Value, room: Room = _ALL_ROOM) -> Data:
    """A value as it is now."""
    value = vm.paths.known.refine(value)
    if isinstance(value, Choice) and room:
        found = alternatives(value)[:_MAX_PARTS]
        return data.OneOf(tuple(describe(vm, each, room.among(len(found))) for each in found))
    if isinstance(value, Template):
        return data.Text(tuple(_parts_of(vm, value)))
    if isinstance(value, values.Encoded) and room:
        content = describe(vm, value.content, room.among(1))
        return _open(vm, value)._replace(name="builtins.str()", encodes=content)
    if isinstance(value, Unknown):
        among = tuple(data.Constant(_plain(each)) for each in vm.paths.known.among(value))
        if value.qualified_name == "builtins.bool()" and vm.paths.decide(value):
            return data.Constant(True)
        return _declared_values(vm, value) or (data.OneOf(among) if among else _open(vm, value))
    if isinstance(value, (*values.SCALARS, enum.Enum)):
        return data.Constant(_plain(value))
    if isinstance(value, Dict) and room:
        return describe_entries(vm, value.slots, value.others, value.at, room)
    if isinstance(value, Record) and room:
        fields = describe_entries(vm, value.fields, None, None, room)
        return data.Record(value.kind, fields, value.at.location())
    if isinstance(value, Instance) and room.among(1):
        is_a_mapping = any(value.cls.lookup(each) is not MISSING for each in ("__getitem__", "get"))
        others = Unknown(value.cls.whole, "may have any entry", 0) if is_a_mapping else None
        fields = describe_entries(vm, value.slots, others, None, room._replace(depth=2))
        return data.Record(value.cls.name, fields, value.cls.whole.location())
    if isinstance(value, List | tuple) and room:
        items = list(value if isinstance(value, tuple) else value.items)
        is_open = len(items) > _MAX_PARTS or any(isinstance(each, Gap) for each in items)
        shown = list(islice(values.possible_items(items), _MAX_PARTS)) if is_open else items
        inner = room.among(len(shown))
        return data.Items(tuple(describe(vm, each, inner) for each in shown), is_open)
    return data.Open(number(vm, value if isinstance(value, Model) else id(value)))


def describe_entries(
    vm: Interpreter,
    entries: Mapping[Any, Value],
    others: Unknown | None = None,
    at: Site | None = None,
    room: Room = _ALL_ROOM,
) -> data.Mapping:
    """An entry that may not be there, or whose key is not known, counts among the others."""
    known, inner = [], room.among(len(entries))
    has_plain_keys = others is None and all(isinstance(key, str | int) for key in entries)
    optional = (_plain(key) for key, value in entries.items() if isinstance(value, Gap))
    for key, value in entries.items():
        if isinstance(key, str | int) and not isinstance(value, Gap):
            known.append((_plain(key), describe(vm, value, inner)))
        elif others is None:
            others = key if isinstance(key, Unknown) else value if isinstance(value, Gap) else None
    unnamed = [(key, value) for key, value in entries.items() if isinstance(key, Unknown)][:2]
    return data.Mapping(
        tuple(known),
        _open(vm, others) if others else None,
        at.location() if at else None,
        tuple((_open(vm, key), describe(vm, each, inner)) for key, each in unnamed),
        frozenset(optional if has_plain_keys else ()),
    )


def _parts_of(vm: Interpreter, text: Template) -> Iterable[data.Constant | data.Open]:
    for literal, piece in zip(text.literals, (*text.pieces, None), strict=True):
        if literal:
            yield data.Constant(literal[:_MAX_TEXT])
        if piece:
            yield _open(vm, piece)


def _declared_values(vm: Interpreter, value: Unknown) -> data.OneOf | None:
    """Those of a `Literal` or an enum that this way through the code leaves possible."""
    source, _, steps = value.access or (None, "", ())
    if not isinstance(source, Supplied) or steps not in ((), ("name",), ("value",)):
        return None
    tests = (values.Test(value.symbol, "in", (each,)) for each in source.among)
    possible = [each.constants[0] for each in tests if vm.paths.known.decide(each) is not False]
    if steps == ("name",):
        possible = [each.name for each in possible if isinstance(each, enum.Enum)]
    return data.OneOf(tuple(data.Constant(_plain(each)) for each in possible)) if possible else None


def _open(vm: Interpreter, value: Unknown) -> data.Open:
    access = value.access
    return data.Open(
        number(vm, value.symbol),
        "builtins.bool()" if isinstance(value, Comparison) else value.qualified_name,
        origin(vm, access.source) if access and access.source else None,
        access.steps if access else (),
        origins(vm, value.sources),
        origins(vm, value.influences),
        value.name if isinstance(value, values.Shared) else variable_of_the_application(vm, value),
    )


def _plain(constant: object) -> Hashable:
    if isinstance(constant, enum.Enum):
        return _plain(constant.value)
    if isinstance(constant, tuple):
        return tuple(map(_plain, constant))
    if isinstance(constant, str | bytes):
        return constant[:_MAX_TEXT]
    return constant if isinstance(constant, int | float | None) else repr(constant)
