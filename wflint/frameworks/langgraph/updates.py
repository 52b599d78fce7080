"""What a node or a tool writes to the state."""

import functools
import operator
import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from wflint.evaluate.blind import is_blank
from wflint.evaluate.classes import Class, Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import awaited
from wflint.evaluate.interpreter import Event, Interpreter
from wflint.evaluate.library.records import inherited_fields
from wflint.evaluate.native import Native
from wflint.evaluate.reachable import contents, influences_on
from wflint.evaluate.sources import ANY_ITEM, Source
from wflint.evaluate.state import Return, Root
from wflint.evaluate.values import Gap, Template, Unknown, Value, alternatives, possible_items
from wflint.facts.state import Schema, Update, Write
from wflint.facts.values import REORDERED
from wflint.frameworks.describing import Record
from wflint.frameworks.langgraph.agents import Agent
from wflint.frameworks.langgraph.commands import PARENT
from wflint.frameworks.langgraph.nodes import call_node, try_node
from wflint.frameworks.langgraph.runs import Invoked
from wflint.frameworks.langgraph.schemas import MESSAGES, fields_of
from wflint.frameworks.pausing import Trial
from wflint.source.file import Site

_NAME = re.compile(r"\w[\w .:-]{0,60}")


class _Total(Unknown):
    """The number or text that a key holds, or the result of adding something to it."""

    __slots__ = ("key",)

    def __init__(self, value: Unknown, key: str) -> None:
        super().__init__(value.at, value.why, value.symbol, value.forks)
        self.key = key

    def derive(self, operation: Hashable, *others: Value) -> Unknown:
        derived = super().derive(operation, *others)
        return _Total(derived, self.key) if operation == (operator.add,) else derived


class _State(Dict):
    """Libraries that are handed the state read it, and leave it as it is."""

    __slots__ = ()

    def is_instance(self, kind: Value) -> bool | None:
        return kind.name == "builtins.dict" if isinstance(kind, Native) else None

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return ()


class Input(NamedTuple):
    """What a node is called with."""

    keys: Collection[str]
    cls: Value = None
    """The class that declares them. None for what a `Send` makes for the node."""


class _Given:
    """A state with a value under each key, which can be told again in what is returned."""

    def __init__(self, vm: Interpreter, schema: Schema, given: Input, at: Site) -> None:
        cls = given.cls
        self.values: dict[str, Value] = {}
        self._items: dict[str, Gap] = {}
        for name in given.keys:
            value, key = vm.unknown(at, "is part of the state of a graph"), schema.key(name)
            if cls is None or key is None or key.merging != "appends":
                self.values[name] = value
            elif name in fields_of(vm, cls).scalars:
                self.values[name] = _Total(value, name)
            else:
                self._items[name] = value.part(name).part(ANY_ITEM).as_gap()
                self.values[name] = List([self._items[name]])
        self.state = Instance(cls) if isinstance(cls, Class) and inherited_fields(cls) else _State()
        self.state.slots.update(self.values)
        self.runs: list[Invoked] = []
        """Those of agents, whose result has the messages that they were given."""
        self._fills = functools.cache(self._search)  # Gaps share their parts.

    def is_in(self, key: str, value: Value) -> bool:
        """Whether a value has all that the key held, on every way on which it has anything."""
        ways = value.holds if isinstance(value, Gap) else [value]
        options = [each for way in ways for each in alternatives(way) if not is_blank(each)]
        return bool(options) and all(self._is_in_one(key, each) for each in options)

    def spelled_out(self, update: Value) -> Value:
        """The result of an agent has its messages."""
        for run in self.runs if MESSAGES.name in self._items else ():
            if update is run.value:
                return Dict({MESSAGES.name: run.value.part(MESSAGES.name)})
        return update

    def is_just(self, key: str, value: Value) -> bool:
        """Whether a value is a list of the items that the key held, and of no others."""
        return isinstance(value, List) and [*value.items] == [self._items.get(key)]

    def _is_in_one(self, key: str, value: Value) -> bool:
        access = value.access if isinstance(value, Unknown) else None
        for run in self.runs:
            if access == (run.result, "", (MESSAGES.name,)) and isinstance(run.input, Dict):
                return self.is_in(key, run.input.slots.get(MESSAGES.name))
        if isinstance(value, List):
            return any(isinstance(each, Gap) and self._fills(key, each) for each in value.items)
        parts = value.pieces if isinstance(value, Template) else (value,)
        return any(isinstance(each, _Total) and each.key == key for each in parts)

    def _search(self, key: str, gap: Gap) -> bool:
        own = self._items.get(key)
        if gap is own or (own and any(_is_taken_from(own, each) for each in (gap, *gap.holds))):
            return True
        # The items of one of several lists make a gap that holds those lists, and their items.
        held = [each for value in gap.holds for each in alternatives(value)]
        if lists := [each for each in held if isinstance(each, List)]:
            items = [option for each in lists for option in possible_items(each.items)]
            options = [each for each in held if not any(each is item for item in items)]
            filled = [each for each in options if not is_blank(each)]
            return bool(filled) and all(self._is_in_one(key, each) for each in filled)
        # A list that a library was shown still has its items. A loop's or a slice's are others.
        gaps = (each for each in held if isinstance(each, Gap) and each.at is not gap.at)
        return gap.is_lost and any(self._fills(key, each) for each in gaps)


def _is_taken_from(items: Gap, value: Value) -> bool:
    """All of them in any order, or one as a loop has it. Not something that is made of them."""
    access = value.access if isinstance(value, Unknown) else None
    is_one = type(value) is Unknown and access == items.access
    return is_one or access == items.access_to(REORDERED)


def updates_of_node(
    vm: Interpreter, action: Value, at: Site, schema: Schema, given: Input
) -> tuple[Update, ...]:
    trial, state = try_node(vm, action, at)
    appended = [each.name for each in schema.keys if each.merging == "appends"]
    passed_on = (each for _, update in _returned(trial) for each in _suspects(update, appended))
    carriers = {state, *(each.result for each in _runs_of_agents(trial.events))}
    if not given.keys or carriers.isdisjoint(influences_on(*passed_on)):
        return tuple(_as_filtered(e, state, schema) for e in _updates(trial, at, schema, None))
    return _updates_given_state(vm, action, at, schema, given)


def _runs_of_agents(events: Iterable[Event]) -> list[Invoked]:
    return [e for e in events if isinstance(e, Invoked) and isinstance(e.runnable, Agent)]


def _as_filtered(update: Update, state: Source, schema: Schema) -> Update:
    """A key that is only written if the state has it is never written if no schema has it."""
    sought = {use.detail for use in state.uses if use.kind == "sought"}
    kept = (e for e in update.writes if e.is_sure or e.key not in sought or schema.key(e.key))
    return update._replace(writes=tuple(kept))


def updates_of_tool(trial: Trial, at: Site) -> tuple[Update, ...]:
    """Only a `Command` is an update. Anything else that a tool returns is its reply."""
    return _updates(trial, at, Schema("", None, ()), None, only_commands=True)


def updates_of_hook(trial: Trial, at: Site, schema: Schema) -> tuple[Update, ...]:
    return _updates(trial, at, schema, None)


def updates_for_the_parent(trial: Trial, at: Site) -> Iterator[Update]:
    for command in commands_in(awaited(trial.returned)):
        is_for_it = command.fields.get("graph") == PARENT
        for update in alternatives(command.fields.get("update")) if is_for_it else ():
            if isinstance(update, Dict):
                writes = _writes(_entries(update, Schema("", None, ())), None)
                yield Update((update.at or at).location(), tuple(writes))


def commands_in(returned: Value) -> Iterator[Record]:
    for option in alternatives(returned):
        for each in contents([option]) if isinstance(option, List | tuple) else [option]:
            if isinstance(each, Record) and each.kind == "Command":
                yield each


def _suspects(update: Value, appended: Sequence[str]) -> list[Value]:
    """The parts of an update through which the state that was given could come back."""
    if isinstance(update, Dict):
        return [update.others, *(update.slots.get(name) for name in appended)]
    if isinstance(update, Instance):
        return [update.slots.get(name) for name in appended]
    return [update]


def _updates_given_state(
    vm: Interpreter, action: Value, at: Site, schema: Schema, given: Input
) -> tuple[Update, ...]:
    """Runs the node again, on a state whose keys are spelled out."""
    start, made = len(vm.events), list[_Given]()

    def call() -> Value:
        made.append(_Given(vm, schema, given, at))
        return call_node(vm, action, at, made[0].state)

    with vm.afresh(Root(at, action, is_hosted=True)):
        trial = Trial(vm.try_out(call), returns=vm.stack.returns)
    made[0].runs = _runs_of_agents(vm.events[start:])
    # The first run has noted all that the node does.
    vm.events[start:] = [each for each in vm.events[start:] if each.place.callers[:1] != (at,)]
    return _updates(trial, at, schema, made[0])


def _returned(trial: Trial, *, only_commands: bool = False) -> Iterator[tuple[Value, Value]]:
    """Each thing that may be returned, with the update that it stands for."""
    for option in alternatives(awaited(trial.returned)):
        commands = list(commands_in(option))
        for command in commands:
            update = None if "graph" in command.fields else command.fields.get("update")
            yield from ((option, each) for each in alternatives(update))
        if not commands and not only_commands:
            yield option, option


def _updates(
    trial: Trial, at: Site, schema: Schema, given: _Given | None, *, only_commands: bool = False
) -> tuple[Update, ...]:
    found = []
    for returned, update in _returned(trial, only_commands=only_commands):
        returns = [
            each
            for each in trial.returns
            if any(option is returned for option in alternatives(each.value))
        ]
        entries = _entries(given.spelled_out(update) if given else update, schema)
        writes = tuple(_writes(entries, given))
        is_failure = bool(returns) and _are_failures(returns)
        written_at = update.at if isinstance(update, Dict) else None
        # A state that is changed in place has all its changes only at the last `return`.
        own = [each for each in returns if each.depth == returns[0].depth]
        site = written_at or (own[-1].at if own else at)
        found.append(Update(site.location(), writes, is_failure))
    return tuple(dict.fromkeys(found))


def _are_failures(returns: Sequence[Return]) -> bool:
    """The callers of a function that fails pass its result on outside any handler."""
    return all(each.is_in_a_handler for each in returns if each.depth == returns[0].depth)


def _entries(update: Value, schema: Schema) -> Mapping[str, Value]:
    if isinstance(update, Instance):  # LangGraph takes from it the attributes that it knows.
        entries = update.slots.items()
        return {key: value for key, value in entries if value is not None and schema.key(key)}
    if isinstance(update, Dict):
        return {
            str.__str__(key): each for key, each in update.slots.items() if isinstance(key, str)
        }
    return {}


def _writes(entries: Mapping[str, Value], given: _Given | None) -> Iterator[Write]:
    had = given.values if given else {}
    is_whole = had.keys() <= entries.keys()
    for key, value in entries.items():
        is_kept = key in had and any(each is had[key] for each in possible_items([value]))
        yield Write(
            key,
            not isinstance(value, Gap),
            is_whole and is_kept,
            given is not None and given.is_in(key, had[key] if is_whole and is_kept else value),
            isinstance(value, List),
            given is not None and given.is_just(key, value),
            tuple(_names(value)),
        )


def _names(value: Value) -> Iterator[str]:
    texts = (each for each in alternatives(value) if isinstance(each, str))
    return map(str.__str__, filter(_NAME.fullmatch, texts))
