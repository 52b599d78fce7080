"""What becomes of a thread id."""

from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.heap import Mark
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.literals import written_at
from wflint.evaluate.native import Table
from wflint.evaluate.places import Place
from wflint.evaluate.reachable import contents, reached_from
from wflint.evaluate.values import MISSING, Template, Unknown, Value
from wflint.findings import Location
from wflint.frameworks.describing import entry
from wflint.frameworks.pausing import unconditional_place


def watch_thread(vm: Interpreter, thread: Value, given: Value) -> None:
    """An id that is left in the state, or in a long-lived object, may be handed out later."""

    def look() -> None:
        kept = reached_from([given, *vm.heap.written_to_older(vm.stack.root.began)])
        holders = (*kept, *vm.heap.changed_since(Mark(0, vm.stack.root.began)))
        keys = (key for each in holders if isinstance(each, Dict) for key in each.slots)
        vm.texts_let_out.update(each.symbol for each in (*kept, *keys) if type(each) is Template)

    if isinstance(thread, Template):
        vm.stack.endings.append(look)


def is_let_out(vm: Interpreter, thread: Value) -> bool:
    return not isinstance(thread, Template) or thread.symbol in vm.texts_let_out


def place_of_constant(vm: Interpreter, thread: Value) -> Location | None:
    is_a_fault = isinstance(thread, str | int) and entry(vm).is_request
    site = written_at(vm, thread) if is_a_fault else None
    return site.location() if site else None


def is_from_a_loop(vm: Interpreter, thread: Value) -> bool:
    items = contents(each.item for each in vm.enclosures) if isinstance(thread, str | int) else ()
    return any(isinstance(each, str | int) and str(each) in str(thread) for each in items)


class ReadBack(NamedTuple):
    place: Place


def _read_entry(vm: Interpreter, call: Call, owner: Unknown) -> Value:
    if "thread_id" in call.positional[:1] and ".configurable" in owner.qualified_name:
        vm.events.append(ReadBack(unconditional_place(vm, call.at)))
    return MISSING


TABLE = Table(dict.fromkeys(("*.configurable[]", "*.get"), _read_entry))
