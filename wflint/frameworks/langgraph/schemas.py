"""Reads the classes that declare a graph's state, as LangGraph does."""

import builtins
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Base, Class, Instance
from wflint.evaluate.containers import List
from wflint.evaluate.functions import Closure, Partial
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.library.records import FieldOptions
from wflint.evaluate.native import Method, Native
from wflint.evaluate.state import Root
from wflint.evaluate.types import Form, annotation_value, declared
from wflint.evaluate.values import MISSING, External, Unknown, Value, alternatives
from wflint.facts.state import Key, Merging, Schema
from wflint.frameworks.langgraph.nodes import as_declared
from wflint.frameworks.langgraph.tools import Tool
from wflint.source.file import Site

MESSAGES = Key("messages", "other")
_AGENT_KEYS = ("is_last_step", "jump_to", "remaining_steps", "structured_response")
AGENT_KEYS = (MESSAGES, *(Key(name, "other") for name in _AGENT_KEYS))
_LIBRARY_STATES = {
    "MessagesState": (MESSAGES,),
    "AgentState": AGENT_KEYS,
    "AgentStateWithStructuredResponse": AGENT_KEYS,
    "CopilotKitState": (MESSAGES, Key("copilotkit", "none")),
    "SwarmState": (MESSAGES, Key("active_agent", "none")),
}
_LIBRARIES = ("copilotkit.", "langchain.", "langgraph.", "langgraph_swarm.")
_PLAIN_TYPES = ("builtins.", "typing.", "typing_extensions.", "collections.")
_CONCATENATIONS = ("operator.add", "operator.concat", "operator.iadd", "operator.iconcat")
_SCALAR_TYPES = ("builtins.float", "builtins.int", "builtins.str")


class Fields(NamedTuple):
    """Those of one class."""

    keys: Mapping[str, Key] = {}
    is_complete: bool = True
    scalars: frozenset[str] = frozenset()
    """The keys that hold a number or a text."""


def schema_of(vm: Interpreter, main: Value, others: Iterable[Value]) -> Schema:
    """The first class that has a key decides how its updates are merged."""
    fields = fields_of(vm, main)
    keys, is_complete = dict(fields.keys), fields.is_complete and bool(fields.keys)
    for other in others:
        fields = fields_of(vm, other)
        keys |= {name: key for name, key in fields.keys.items() if name not in keys}
        is_complete &= fields.is_complete
    if isinstance(main, Class):
        return Schema(main.name, main.whole.location(), tuple(keys.values()), is_complete)
    name = main.name.rpartition(".")[2] if isinstance(main, External) else ""
    return Schema(name, None, tuple(keys.values()), is_complete)


def fields_of(vm: Interpreter, schema: Value) -> Fields:
    if isinstance(schema, Class):
        if (fields_of, schema) not in vm.memo:
            with vm.afresh(Root(schema.whole)):
                vm.memo[fields_of, schema] = _fields_of_class(vm, schema)
        fields: Fields = vm.memo[fields_of, schema]
        return fields
    name = schema.name if isinstance(schema, External | Native) else ""
    if name.startswith(_LIBRARIES) and (keys := _LIBRARY_STATES.get(name.rpartition(".")[2])):
        return Fields({each.name: each for each in keys})
    is_empty = schema is None or isinstance(schema, Base) or name.startswith(_PLAIN_TYPES)
    return Fields(is_complete=is_empty)


def _fields_of_class(vm: Interpreter, cls: Class) -> Fields:
    keys, scalars, is_complete = dict[str, Key](), set[str](), True
    for ancestor in reversed(cls.ancestors):
        if not isinstance(ancestor, Class):
            inherited = fields_of(vm, ancestor)
            keys |= inherited.keys
            is_complete &= inherited.is_complete
            continue
        scope = ancestor.body.enclosing
        for name, annotation in (ancestor.body.annotations or {}).items():
            at = annotation.at
            keys[name] = Key(
                name, _merging(vm, annotation_value(vm, annotation, scope), at), at.location()
            )
            if keys[name].merging == "appends":
                kind = declared(vm, annotation, scope).kind
                if isinstance(kind, Native) and kind.name in _SCALAR_TYPES:
                    scalars.add(name)
    return Fields(keys, is_complete, frozenset(scalars))


def _merging(vm: Interpreter, annotation: Value, at: Site) -> Merging:
    """Only the last thing that an outermost `Annotated` adds can be a reducer."""
    if isinstance(annotation, Form) and annotation.arguments:
        if annotation.name in ("NotRequired", "Required"):
            return _merging(vm, annotation.arguments[0], at)
        if annotation.name in ("Optional", "Union"):
            return "none"
        first, *extras = annotation.arguments
        if not extras or any(isinstance(each, Unknown) for each in extras[:-1]):
            return "other"  # It may be a channel.
        if isinstance(extras[-1], str | FieldOptions):
            return "none" if _merging(vm, first, at) == "none" else "other"
        return "appends" if _appends(vm, extras[-1], at) else "other"
    if isinstance(annotation, External):
        return "none" if _is_plain(annotation.name) else "other"
    return "other" if annotation is MISSING or isinstance(annotation, Unknown) else "none"


def _is_plain(name: str) -> bool:
    """Any other name from outside may be an alias that brings a reducer."""
    module, _, last = name.partition(".")
    if module == "builtins":  # A name that is not found ends up there.
        return hasattr(builtins, last)
    return module in sys.stdlib_module_names or module == "langchain_core"


def _appends(vm: Interpreter, reducer: Value, at: Site) -> bool:
    """A function of the project's is tried on an update that repeats what the key holds."""
    if not closure_of(reducer):
        return isinstance(reducer, External | Native) and reducer.name in _CONCATENATIONS

    def keeps_both(old: List, new: List) -> bool:
        both = [*old.items, *new.items]
        merged = vm.try_out(lambda: vm.call(reducer, Call(at, at, (old, new))))
        return isinstance(merged, List) and merged.items == both

    # Unknown items leave the outcome open if the reducer looks into them, as for an id.
    one, other = (vm.unknown(at, "is an item of the state") for _ in range(2))
    return keeps_both(same := List([one]), same) and keeps_both(List([one]), List([one, other]))


def annotated_schemas(vm: Interpreter, action: Value) -> Iterator[Value]:
    """The class that a node or a router names for its first parameter adds its keys."""
    for option in alternatives(action):
        function = option.function if isinstance(option, Tool) else option
        if isinstance(function, Instance):
            function = Method(function.cls.lookup("__call__"), function)
        function = as_declared(function)
        closure = None if isinstance(function, Partial) else closure_of(function)
        if closure and (kind := _first_annotation(vm, closure, isinstance(function, Method))):
            yield kind


def _first_annotation(vm: Interpreter, function: Closure, is_bound: bool) -> Value:
    first = next(iter(function.node.parameters[is_bound:]), None)
    kind = declared(vm, first.annotation, function.home).kind if first else MISSING
    return kind if isinstance(kind, Class | Unknown) else None
