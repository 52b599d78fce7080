"""Messages that the code itself carries from one run to the next."""

from collections.abc import Iterator
from typing import NamedTuple

from wflint.evaluate.classes import Class, Instance
from wflint.evaluate.containers import Dict, List, look_ups_behind
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.lasting import variable_of_the_application
from wflint.evaluate.library.function_tools import Cached
from wflint.evaluate.modules import loaded_scopes
from wflint.evaluate.places import Place
from wflint.evaluate.reachable import influences_on
from wflint.evaluate.sources import Source
from wflint.evaluate.values import (
    Gap,
    Shared,
    Template,
    Value,
    alternatives,
    first_gap,
    is_same,
    possible_items,
)
from wflint.evaluate.wording import where
from wflint.facts.conversations import Turn
from wflint.facts.values import Data
from wflint.facts.workflows import Store
from wflint.frameworks.agents import Ran
from wflint.frameworks.describing import describe


class _Continued(NamedTuple):
    place: Place
    ran: Ran
    key: Data | None
    key_name: str


def note_history(vm: Interpreter, ran: Ran, history: Value) -> None:
    """A run is given earlier messages, which the whole process may have one list of."""
    entry = ran.situation.entry
    is_a_prompt = isinstance(history, str | Template | None)
    if is_a_prompt or not (entry.is_request and entry.kind == "function"):
        return
    holders = _one_for_the_process(vm)
    slots = [
        (holder, name)
        for holder in holders
        for name, value in holder.slots.items()
        if isinstance(name, str) and _comes_from(vm, history, value)
    ]
    look_ups = look_ups_behind(vm, influences_on(history))
    entries = [
        (table, key) for table, key in look_ups if isinstance(table, Dict) and table in holders
    ]
    variable = variable_of_the_application(vm, history)

    def note_if_written_back() -> None:
        extended = _extended_with(vm, ran.result)
        if variable and _is_written_to(variable, history, ran.result, extended):
            vm.events.append(_Continued(ran.place, ran, None, f"variable `{variable}`"))
        for holder, name in slots:
            if ran.result in influences_on(holder.slots.get(name)):
                vm.events.append(_Continued(ran.place, ran, None, f"variable `{name}`"))
        for table, key in () if slots else entries:
            written = (each for other, each in table.slots.items() if is_same(other, key))
            grown = look_ups_behind(vm, influences_on(*(each.result for each in extended)))
            is_grown = any(other is table and is_same(each, key) for other, each in grown)
            if is_grown or ran.result in influences_on(*written):
                vm.events.append(_Continued(ran.place, ran, describe(vm, key), "key"))

    vm.stack.endings.append(note_if_written_back)


def _extended_with(vm: Interpreter, result: Source) -> list[OutsideCall]:
    """The calls that add part of a result to a list that is not known."""
    calls = (each.happening for each in vm.paths.history.moments)
    return [
        each
        for each in calls
        if isinstance(each, OutsideCall) and each.name.endswith((".append", ".extend"))
        if result in influences_on(*each.call.values)
    ]


def _is_written_to(
    variable: str, history: Value, result: Source, extended: list[OutsideCall]
) -> bool:
    name = variable.rpartition(".")[2]
    return (
        result in influences_on(history)
        or any(use.kind == "stored" and use.detail == name for use in result.uses)
        or any(each.name.split(".")[-2] == name for each in extended)
    )


def is_a_global(vm: Interpreter, instance: Instance) -> bool:
    return instance.born < vm.stack.root.began and instance in _one_for_the_process(vm)


def _one_for_the_process(vm: Interpreter) -> list[Cell]:
    """Modules, and the objects that they hold in variables and attributes."""
    found: list[Cell] = [*loaded_scopes(vm)]
    seen = set(found)
    for holder in found:
        if isinstance(holder, Dict):  # Its entries may each be one user's.
            continue
        is_cache = isinstance(holder, Cached)
        # A cache has one entry for the process only under a call with no arguments.
        for value in [holder.slots.get((None,))] if is_cache else holder.slots.values():
            for each in alternatives(value):
                is_lasting = isinstance(each, Cell) and (
                    is_cache or each.born < vm.stack.root.began
                )
                if (
                    isinstance(each, Cached | Class | Dict | Instance)
                    and is_lasting
                    and each not in seen
                ):
                    seen.add(each)
                    found.append(each)
    return found


def _comes_from(vm: Interpreter, history: Value, held: Value) -> bool:
    """It is what a variable holds, a copy of that, or that with more messages."""
    options = alternatives(held)
    lists: list[Value] = [each for each in options if _may_hold_earlier_turns(vm, each)]
    if not lists or any(isinstance(each, Dict) for each in options):
        return False
    gaps = [x for each in lists if isinstance(each, List) for x in each.items if type(x) is Gap]
    items = history.items if isinstance(history, List) else []
    return history is held or any(each in (*gaps, *lists) for each in possible_items(items))


def _may_hold_earlier_turns(vm: Interpreter, value: Value) -> bool:
    if isinstance(value, List):
        return value.born < vm.stack.root.began or first_gap(value.items) is not None
    return isinstance(value, Shared)


def turns_of_histories(vm: Interpreter, framework: str) -> Iterator[Turn]:
    for place, ran, key, key_name in vm.noted(_Continued):
        if ran.framework == framework and vm.is_own(place):
            store = Store("memory", lifetime="process")
            yield Turn(where(vm, place), ran.situation, key, key_name, store, None)
