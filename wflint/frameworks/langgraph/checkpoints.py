"""What code does to checkpoints straight through a saver."""

from collections.abc import Iterator
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.places import Place
from wflint.evaluate.sources import Access, Source
from wflint.evaluate.values import MISSING, Unknown, Value, is_same
from wflint.evaluate.wording import where
from wflint.facts.runs import PendingWritesRead
from wflint.facts.values import Situation
from wflint.frameworks import describing
from wflint.frameworks.actions import deciding_exits
from wflint.frameworks.pausing import unconditional_place


class _Read(NamedTuple):
    place: Place
    checkpoint: Source


class _Deleted(NamedTuple):
    place: Place
    thread: Value
    situation: Situation


def _read(vm: Interpreter, call: Call, method: Unknown) -> Value:
    name = method.qualified_name
    if not (name.endswith("get_tuple") or name.startswith("langgraph.checkpoint.")):
        return MISSING
    result, source = vm.call_unknown(method, call), Source("checkpoint", call.whole)
    result.access = Access(source, result.qualified_name)
    result.influences |= {source}
    vm.events.append(_Read(unconditional_place(vm, call.at), source))
    return result


def pending_writes_read(vm: Interpreter) -> Iterator[PendingWritesRead]:
    for place, checkpoint in vm.noted(_Read):
        if any("pending_writes" in (use.steps or ()) for use in checkpoint.uses):
            yield PendingWritesRead(where(vm, place))


def _delete(vm: Interpreter, call: Call, method: Unknown) -> Value:
    """One that follows an early exit for a paused run leaves that run's thread."""
    if call.values and all(each.kind not in ("result", "snapshot") for each in deciding_exits(vm)):
        place = unconditional_place(vm, call.at)
        vm.events.append(_Deleted(place, call.values[0], describing.situation(vm)))
    return MISSING


def is_deleted(vm: Interpreter, thread: Value, used: Situation) -> bool:
    """Whether each call of a root that uses the thread deletes it too, before or after."""
    return any(
        each.situation.entry == used.entry
        and each.situation.branches <= used.branches
        and is_same(each.thread, thread)
        for each in vm.noted(_Deleted)
    )


TABLE = Table()
for _prefix in ("*.", "*.a"):
    TABLE.update({f"{_prefix}{name}": _read for name in ("get_tuple", "list")})
    TABLE[f"{_prefix}delete_thread"] = _delete
