"""What can be reached from a value, and what handing it to unknown code does to that."""

import itertools
from collections.abc import Iterable

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import (
    Dict,
    List,
    ListVersion,
)
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.sources import (
    NO_SOURCES,
    Sources,
    UseKind,
    trimmed,
)
from wflint.evaluate.values import (
    Choice,
    Gap,
    Object,
    Unknown,
    Value,
    alternatives,
)

_MAX_SLOTS_SEARCHED_AGAIN = 24
_MAX_REACHED = 2_000


def note_passed(vm: Interpreter, call: Call) -> None:
    """For a call that is known to read its arguments, and to leave them as they are."""
    for each in reached_from(call.values):
        vm.note_use(each, "passed", call.whole, "")


def note_kept(vm: Interpreter, returned: Value) -> None:
    """Tells those who watch what outlasts the root, which is about to end."""
    if vm.stack.watches:
        earlier = {symbol for watch in vm.stack.watches for symbol in watch.stored_before}
        stored = (each for each in stored_by_the_root(vm) if each.symbol not in earlier)
        for each in (*reached_from(alternatives(returned)), *stored):
            vm.note_use(each, "kept", vm.stack.root.at)


def stored_by_the_root(vm: Interpreter) -> list[Unknown]:
    """What it has put, so far, in objects that outlast it."""
    stored = reached_from(vm.heap.written_to_older(vm.stack.root.began))
    return [each for each in stored if isinstance(each, Unknown)]


def reached_from(values: Iterable[Value]) -> list[Value]:
    """As `contents`, through objects of any kind."""
    found = {id(value): value for value in values}
    pending = list(found.values())
    for value in itertools.islice(pending, _MAX_REACHED):
        parts = [*value.parts()] if isinstance(value, Model) else []
        parts += (
            value.slots.values() if isinstance(value, Cell) and isinstance(value, Model) else ()
        )
        parts += value.items if isinstance(value, ListVersion) else ()
        parts += value.holds if isinstance(value, (Choice, Gap)) else ()
        parts += value if isinstance(value, tuple) else ()
        for part in parts:
            if id(part) not in found:
                found[id(part)] = part
                pending.append(part)
    return pending


def hand_over(
    vm: Interpreter, values: Iterable[Value], cause: Unknown, name: str | None
) -> list[Value]:
    """Returns all that unknown code can reach from the values."""
    access = cause.access
    cause = Unknown(cause.at, cause.why, cause.symbol, cause.forks).as_lost()
    cause.access = access
    kind: UseKind = "stored" if name is None else "passed"
    given, seen, noted = list(values), dict[int, Value](), vm.stack.handed_over
    in_objects: list[Value] = []
    used: list[Value] = []
    for pending in (given, in_objects):
        for value in pending:
            if id(value) in seen or not isinstance(value, (Object, tuple)):
                continue
            seen[id(value)] = value
            if isinstance(value, Model):
                held = value.escape(vm, cause)
                if not isinstance(value, Cell) or isinstance(value, (List, Dict)):
                    pending += held
                elif len(value.slots) <= _MAX_SLOTS_SEARCHED_AGAIN or value not in noted:
                    noted.add(value)
                    in_objects += held
            elif isinstance(value, tuple):
                pending += value
            elif isinstance(value, Unknown):
                pending += value.objects()
                # An object may be handed over on every line, with all that it holds.
                if pending is given or value not in noted:
                    noted.add(value)
                    used.append(value)
                    used += value.holds if isinstance(value, (Choice, Gap)) else ()
    vm.note_uses([each for each in used if isinstance(each, Unknown)], kind, cause.at, name)
    vm.budget.spent += len(seen) // 2
    return list(seen.values())


def contents(values: Iterable[Value]) -> list[Value]:
    """The values, and all that is in those that are containers or choices."""
    found, seen = list(values), set[int]()
    for value in found:
        if id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, (Choice, Gap)):
                found += value.objects()
            elif isinstance(value, (List, Dict, tuple)):
                found += value if isinstance(value, tuple) else value.parts()
    return found


def influences_on(*values: Value) -> Sources:
    """The sources that any of the values, or anything in them, may be made from."""
    return union_of_influences(contents(values))


def union_of_influences(values: Iterable[Value]) -> Sources:
    found = [each.influences for each in values if isinstance(each, Unknown)]
    return trimmed(NO_SOURCES.union(*found))
