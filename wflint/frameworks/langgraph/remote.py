"""Graphs that a LangGraph server runs, through `RemoteGraph` or the SDK."""

from collections.abc import Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.places import Place
from wflint.evaluate.reachable import influences_on
from wflint.evaluate.values import MISSING, External, Unknown, Value, alternatives, is_same
from wflint.evaluate.wording import where
from wflint.facts.runs import ReplyAsInput
from wflint.facts.values import Data
from wflint.frameworks.describing import FreshValue, Record, describe
from wflint.frameworks.fresh import new_each_time
from wflint.frameworks.langgraph.commands import note_resume
from wflint.frameworks.langgraph.model import Runnable
from wflint.frameworks.langgraph.runs import Invoked, pause_found
from wflint.frameworks.pausing import Pause, unconditional_place

TABLE = Table()

_OF_A_NEW_THREAD = frozenset({"graph_id", "headers", "metadata", "ttl"})
_GO_ON_IN_ANOTHER_WAY = ("checkpoint", "checkpoint_id", "command")


class Remote(Runnable):
    """The server keeps its checkpoints, and what it does is not in the project."""

    def own_pauses(self, vm: Interpreter) -> Sequence[Pause]:
        return ()


@TABLE.handles("langgraph.pregel.remote.RemoteGraph")
def _remote(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    return Remote(vm, call, External(call.at, "langgraph_api.checkpointer"))


@TABLE.handles("langgraph_sdk.schema.Command")
def _command(vm: Interpreter, call: Call, /, **fields: Value) -> Value:
    return call.more_named or Dict(dict(fields), at=call.whole)


class RanOnAServer(NamedTuple):
    place: Place
    thread: Value
    result: Value
    """MISSING unless the call waits for it."""
    misplaced: ReplyAsInput | None


def _run_on_a_server(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    """The client most often comes from a caller, so this goes by its `runs` and its `command`."""
    if callee.access is None or callee.access.steps[-2:-1] != ("runs",):
        return MISSING
    for command in alternatives(call.named.get("command")):
        if isinstance(command, Dict) and "resume" in command.slots:
            at = call.sites.get("command", call.at)
            value, is_alone = command.slots["resume"], len(command.slots) == 1
            thread = _unused_thread(vm, call)
            note_resume(vm, at, value, is_alone=is_alone, is_sent=True, unused_thread=thread)
    for source in influences_on(_thread_of(call)):
        if isinstance(source, FreshValue):
            source.made = None  # From here on, it may hold a pause.
    place = unconditional_place(vm, call.at)
    misplaced = _reply_as_input(vm, call, place)
    result = vm.call_unknown(callee, call) if callee.access.steps[-1] == "wait" else MISSING
    ran = RanOnAServer(place, _thread_of(call), result, misplaced)
    vm.events.append(ran)
    vm.happen(ran)
    return ran.result


def _reply_as_input(vm: Interpreter, call: Call, place: Place) -> ReplyAsInput | None:
    given = call.named.get("input")
    if call.more_named or any(call.named.get(each) for each in _GO_ON_IN_ANOTHER_WAY):
        return None
    inner = given.slots.get("command") if isinstance(given, Dict) else given
    entries = inner.fields if isinstance(inner, Record) else getattr(inner, "slots", ())
    if isinstance(inner, Record | Dict) and "resume" in entries:
        return ReplyAsInput(where(vm, place), None)
    earlier = (each.happening for each in reversed(vm.earlier()))
    last = next((each for each in earlier if isinstance(each, RanOnAServer)), None)
    if not (last and isinstance(last.result, Unknown) and isinstance(given, Dict)):
        return None
    is_its_thread = last.thread is not None and is_same(last.thread, _thread_of(call))
    is_paused = is_its_thread and True in pause_found(vm, last.result, call)
    return ReplyAsInput(where(vm, place), last.place.at.location()) if is_paused else None


def _unused_thread(vm: Interpreter, call: Call) -> Data | None:
    thread = _thread_of(call)
    sources = thread.sources if isinstance(thread, Unknown) else ()
    runs = (each.happening for each in vm.earlier() if isinstance(each.happening, Invoked))
    is_used = any(runs) or any(use.kind == "passed" for each in sources for use in each.uses)
    return None if thread is MISSING or is_used else describe(vm, thread)


def _thread_of(call: Call) -> Value:
    return next(iter(call.positional), call.named.get("thread_id", MISSING))


def _create(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    if callee.access is None or callee.access.steps[-2:-1] != ("threads",):
        return _run_on_a_server(vm, call, callee)
    is_new = not (call.positional or call.more_named) and _OF_A_NEW_THREAD.issuperset(call.named)
    return new_each_time(vm, call, callee) if is_new else MISSING


TABLE.update({"*.create": _create, "*.stream": _run_on_a_server, "*.wait": _run_on_a_server})
