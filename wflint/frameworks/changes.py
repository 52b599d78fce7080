"""What a task changes in its caller's objects. A resume gives only its stored result again."""

import contextlib
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.paths import Jump
from wflint.evaluate.sources import CALL, Source
from wflint.evaluate.state import Root
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.actions import Changed
from wflint.source.file import Site


class Change(NamedTuple):
    target: Cell | Unknown
    """An unknown one is an argument."""
    keys: Sequence[Hashable]
    """The slots that are written or, of an argument, the steps to what is changed."""
    at: Site


def changes_made(vm: Interpreter, function: Value, call: Call) -> list[Change]:
    """Tries the call, and undoes it. What outlives the caller's run is none of its own."""
    if vm.stack.changes is not None:  # The task that calls this one is being tried.
        return []
    began, events = vm.stack.root.began, len(vm.events)

    def run() -> list[Change]:
        mark = vm.heap.mark()
        vm.stack.changes = changed = list[tuple[Value, Site]]()
        with contextlib.suppress(Jump):
            vm.call(function, call)
        written = vm.heap.state_since(mark).changes
        found: dict[int, Change] = {}
        for target, at in changed:
            if isinstance(target, Cell) and began <= target.born < mark.time:
                keys = [key for cell, key in written if cell is target and isinstance(key, str)]
                found.setdefault(id(target), Change(target, keys, at))
            elif isinstance(target, Unknown) and (argument := _argument_of(target, call)):
                steps = target.access.steps if target.access else ()
                found.setdefault(id(argument), Change(argument, steps, at))
        return list(found.values())

    with vm.afresh(Root(call.at, function, is_hosted=True)):
        changes = vm.try_out(run)
    del vm.events[events:]
    return changes if isinstance(changes, list) else []


def _argument_of(part: Unknown, call: Call) -> Unknown | None:
    """Only what the run was given as data counts, and no client with a method named `add`."""
    access = part.access
    is_data = access and access.source and access.name.partition(".")[0] in ("", "builtins")
    for each in call.values if is_data else ():
        whole = each.access if isinstance(each, Unknown) else None
        if isinstance(each, Unknown) and access and whole and whole.source is access.source:
            return each if access.steps[: len(whole.steps)] == whole.steps else None
    return None


def note_changes(vm: Interpreter, changes: Sequence[Change], task: str, call: Call) -> None:
    """Puts a traced value where each change was made."""
    for target, keys, at in changes:
        source = Source("change", at)
        value = vm.tracked(source, "is changed by a task").as_lost()
        vm.happen(Changed(source, task, (*vm.callers, call.at)))
        if isinstance(target, List):
            target.extend(vm, [value.as_gap()], at)
        elif isinstance(target, Cell):
            for key in keys:
                vm.heap.write(target, key, value)
            if isinstance(target, Dict) and not keys:
                target.admit_others(vm.heap, value)
        else:
            _rebind(vm, target, keys, value)


def _rebind(vm: Interpreter, argument: Unknown, steps: Sequence[Hashable], value: Unknown) -> None:
    """The variables that hold an unknown argument get a container that shows the change."""
    key, *rest = steps[len(argument.access.steps) if argument.access else 0 :]
    changed: List | Dict
    if rest == [CALL]:  # One of its own methods has changed it.
        changed = List([argument.as_lost().as_gap(), value.as_gap()])
    else:
        changed = Dict({key: value})
        changed.admit_others(vm.heap, argument.as_lost())
    for frame in vm.stack.frames:
        for name, held in list(frame.scope.slots.items()):
            if held is argument:
                vm.heap.write(frame.scope, name, changed)
