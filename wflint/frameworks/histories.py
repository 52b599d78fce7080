"""Messages that the code itself carries from one run to the next."""

from collections.abc import Iterator
from typing import NamedTuple

from wflint.evaluate.classes import Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.outside import influences_on
from wflint.evaluate.places import Place
from wflint.evaluate.values import Gap, Shared, Value, alternatives, possible_items
from wflint.evaluate.wording import where
from wflint.facts.conversations import Turn
from wflint.facts.workflows import Store
from wflint.frameworks.agents import Ran


class _Continued(NamedTuple):
    place: Place
    ran: Ran
    variable: str


def note_history(vm: Interpreter, ran: Ran, history: Value) -> None:
    """A run is given earlier messages, which the whole process may have one list of."""
    entry = ran.situation.entry
    if not (entry.is_request and entry.kind == "function"):
        return
    slots = [
        (holder, name)
        for holder in _holders(vm)
        for name, value in holder.slots.items()
        if _comes_from(history, value)
    ]

    def note_if_written_back() -> None:
        for holder, name in slots:
            if ran.result in influences_on(holder.slots.get(name)):
                vm.events.append(_Continued(ran.place, ran, str(name)))

    vm.stack.endings.append(note_if_written_back)


def is_a_global(vm: Interpreter, instance: Instance) -> bool:
    """Whether a module of the running code has it in a variable."""
    modules = {frame.scope.module for frame in vm.stack.frames}
    is_old = instance.born < vm.stack.root.began
    return is_old and any(each is instance for one in modules for each in one.slots.values())


def _holders(vm: Interpreter) -> list[Cell]:
    modules = list(dict.fromkeys(frame.scope.module for frame in vm.stack.frames))
    values = (each for module in modules for each in module.slots.values())
    return [*modules, *(each for each in values if isinstance(each, Instance))]


def _comes_from(history: Value, held: Value) -> bool:
    """It is what a variable holds, a copy of that, or that with more messages."""
    options = alternatives(held)
    lists: list[Value] = [each for each in options if isinstance(each, List | Shared)]
    if not lists or any(isinstance(each, Dict) for each in options):
        return False
    gaps = [x for each in lists if isinstance(each, List) for x in each.items if type(x) is Gap]
    items = history.items if isinstance(history, List) else []
    return history is held or any(each in (*gaps, *lists) for each in possible_items(items))


def turns_of_histories(vm: Interpreter, framework: str) -> Iterator[Turn]:
    for place, ran, variable in vm.noted(_Continued):
        if ran.framework == framework and vm.is_own(place):
            store = Store("memory", lifetime="process")
            yield Turn(where(vm, place), ran.situation, None, f"list `{variable}`", store, None)
