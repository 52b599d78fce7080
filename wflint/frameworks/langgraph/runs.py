"""Running a graph, and reading or changing its state."""

import contextlib
import operator
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import Awaitable, Partial
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.managers import Swallower
from wflint.evaluate.native import Native, Table
from wflint.evaluate.places import Enclosure, Place
from wflint.evaluate.plain import compute
from wflint.evaluate.reachable import influences_on, note_passed
from wflint.evaluate.sources import NO_SOURCES, Source, Stream
from wflint.evaluate.values import MISSING, Gap, Unknown, Value, alternatives
from wflint.evaluate.wording import where
from wflint.facts.runs import Run
from wflint.facts.values import Mapping
from wflint.facts.workflows import Store
from wflint.frameworks import describing
from wflint.frameworks.actions import deciding_exits, note_asking, tested_since
from wflint.frameworks.concurrency import is_on_an_event_loop, is_under_lock
from wflint.frameworks.describing import Record
from wflint.frameworks.langgraph.configs import OWN_CHECKPOINTER, Config, config_of, inherited
from wflint.frameworks.langgraph.model import (
    FRAMEWORK,
    METHODS,
    GivenAStore,
    Runnable,
    breakpoints_of,
)
from wflint.frameworks.langgraph.savers import store_of
from wflint.frameworks.langgraph.threads import is_from_a_loop, place_of_constant, watch_thread
from wflint.frameworks.langgraph.tools import Tool, recovery_of
from wflint.frameworks.langgraph.unseen_runs import is_a_request, is_thread_shown, may_be_run_by_any
from wflint.frameworks.pausing import note_pause, unconditional_place
from wflint.frameworks.web.responses import watch_responses
from wflint.source import syntax

TABLE = Table()

Verb: TypeAlias = Literal["run", "stream", "batch", "read", "update"]

_VERBS: dict[str, Verb] = {
    "invoke": "run",
    "stream": "stream",
    "stream_events": "stream",
    "stream_log": "stream",
    "batch": "batch",
    "batch_as_completed": "batch",
    "get_state": "read",
    "get_state_history": "read",
    "update_state": "update",
    "bulk_update_state": "update",
}
RUN_METHODS = frozenset(f"{prefix}{name}" for name in _VERBS for prefix in ("", "a"))
_WORK_IN_A_RUN = 500


class Invoked(NamedTuple):
    place: Place
    runnable: Runnable | None
    """None if the linter could not work it out."""
    fact: Run
    """All but what becomes of the result."""
    result: Source
    has_own_thread: bool
    config: Config
    receiver: Unknown | None
    """What stands for the graph, if that is not known."""
    value: Unknown
    """The result, as the caller has it."""
    enclosures: tuple[Enclosure, ...]
    responses: Sequence[Mapping]
    input: Value


def _touch(vm: Interpreter, call: Call, graph: Runnable | Unknown, method: str) -> Value:
    runnable, receiver = (graph, None) if isinstance(graph, Runnable) else (None, graph)
    verb, start = _VERBS[method.removeprefix("a")], len(vm.events)
    given, config = _arguments(vm, call, verb)
    config = (runnable.bound if runnable else Config()).then(config)
    if not (vm.is_hosted or "thread_id" in config.entries):
        config = inherited(vm).then(config)
    source, result = _result_of(vm, call, method)
    # Inside a node, a graph raises its pause for the parent, unless it runs on its own thread.
    has_own_thread = "thread_id" in config.entries and not config.others
    if not is_expected_to_fail(vm):
        watch_thread(vm, config.entries.get("thread_id"), given)
        fact = _fact(vm, call, runnable, method, given, config)
        is_a_resume = fact.takes_input and (given is None or fact.answers)
        invoked = Invoked(
            unconditional_place(vm, call.at),
            runnable,
            fact,
            source,
            has_own_thread,
            config,
            receiver,
            result,
            tuple(vm.enclosures),
            watch_responses(vm, given) if fact.situation.entry.is_request and is_a_resume else (),
            given,
        )
        vm.events.append(invoked)
        vm.happen(invoked)
    is_nested = source.kind == "result" and vm.is_hosted and not has_own_thread
    if runnable and is_nested and (inner := runnable.first_pause(vm)):
        with contextlib.ExitStack() as stack:
            for recovery in reversed(runnable.recoveries):
                stack.enter_context(recovery.around(vm))
            note_asking(vm, note_pause(vm, call.at, FRAMEWORK, inner))
    if vm.stack.watches:
        note_passed(vm, call)
    vm.budget.spent += _WORK_IN_A_RUN
    vm.risks += 1
    vm.carried_over += source.kind == "result"  # A later round may answer this one's pause.
    is_awaitable = method.startswith("a") and verb != "stream" and method != "aget_state_history"
    return Awaitable(result, vm.events[start:], call.at) if is_awaitable else result


def _listed_modes(call: Call) -> tuple[str, ...]:
    """Given a list of modes, a stream gives each chunk after the name of its own."""
    given = call.named.get("stream_mode")
    modes = given.items if isinstance(given, List) else ()
    names = tuple(each for each in modes if isinstance(each, str))
    return names if len(names) == len(modes) else ()


def _result_of(vm: Interpreter, call: Call, method: str) -> tuple[Source, Unknown]:
    """A call on one of several graphs has one result, so that each graph's run has its uses."""
    key = _result_of, id(call.named), method
    if key not in vm.memo:
        if method in ("stream", "astream"):
            source: Source = Stream(call.whole, _listed_modes(call))
        else:
            is_a_snapshot = _VERBS[method.removeprefix("a")] in ("read", "update")
            source = Source("snapshot" if is_a_snapshot else "result", call.whole)
        vm.memo[key] = call, source, vm.tracked(source, f"is the {source.kind} of a graph")
    _, source, result = vm.memo[key]  # The call is kept so that its id is not used again.
    return source, result


def _arguments(vm: Interpreter, call: Call, verb: Verb) -> tuple[Value, Config]:
    """The input or the new values, and the config."""
    names = ("config", "values") if verb in ("read", "update") else ("input", "config")
    given = {**dict(zip(names, call.positional, strict=False)), **call.named}
    unseen = call.more_named or next((each for each in call.positional if _is_gap(each)), None)
    value = given.get("input", given.get("inputs", given.get("values", unseen or MISSING)))
    return value, config_of(vm, given.get("config", unseen), call)


def _is_gap(value: Value) -> bool:
    return isinstance(value, Gap)


def _fact(
    vm: Interpreter,
    call: Call,
    runnable: Runnable | None,
    method: str,
    given: Value,
    config: Config,
) -> Run:
    earlier = [moment.happening for moment in vm.earlier()]
    seen = _since_a_deletion(earlier)
    pending = _pending(vm, seen, call)
    reasons = tested_since(vm, seen[-1].place.at) if pending else NO_SOURCES
    causes = [each.cause for each in vm.paths.assumptions]
    deciding = influences_on(given, *causes)
    options = {name: value for name, value in call.named.items() if name not in ("config", "input")}
    if method.endswith("update_state") and len(call.positional) > 2:
        options["as_node"] = call.positional[2]
    return Run(
        where(vm, unconditional_place(vm, call.at)),
        FRAMEWORK,
        describing.number(vm, object()),
        describing.situation(vm),
        _VERBS[method.removeprefix("a")],
        method,
        runnable.reference if runnable else None,
        _store(vm, runnable, config) if runnable else Store("unknown"),
        None if given is MISSING else describing.describe(vm, given, room=describing.Room(depth=8)),
        describing.describe_entries(
            vm, config.entries, config.others, room=describing.Room(depth=3)
        ),
        describing.describe_entries(vm, options, call.more_named, room=describing.Room(depth=3)),
        breakpoints_of(vm, call),
        tuple(each.fact.number for each in earlier if isinstance(each, Invoked)),
        (),
        is_under_lock(vm.enclosures),
        config.is_one_at_a_time,
        any(use.kind == "counted" for each in deciding | deciding_exits(vm) for use in each.uses),
        is_thread_shown(
            config.entries.get("thread_id"), earlier, runnable and runnable.checkpointer
        ),
        may_follow_an_unseen_run=not isinstance(given, Dict)
        and may_be_run_by_any(vm, runnable, config.entries.get("thread_id"), earlier),
        thread_at=place_of_constant(vm, config.entries.get("thread_id")),
        is_thread_one_of_several=is_from_a_loop(vm, config.entries.get("thread_id")),
        pending=pending,
        reasons=describing.origins(vm, reasons),
        is_found_idle=any(False in pause_found(vm, each.value, call) for each in seen[-1:]),
        conditions=describing.origins(vm, influences_on(*causes) | deciding_exits(vm)),
        guards=frozenset(
            node.at.location()
            for node, *_ in vm.enclosures
            if isinstance(node, syntax.Try) and node.handlers
        ),
        is_after_a_failure=_is_in_a_handler(vm),
        is_on_an_event_loop=is_on_an_event_loop(vm),
        is_after_a_request=any(map(is_a_request, earlier)),
        is_after_a_prompt=any(map(_prompts_a_person, earlier)),
    )


def _since_a_deletion(earlier: list[object]) -> list[Invoked]:
    """What was seen of a thread says nothing once threads have been deleted."""
    runs: list[Invoked] = []
    for each in earlier:
        if isinstance(each, Invoked):
            runs.append(each)
        elif isinstance(each, OutsideCall) and each.name.endswith("delete_thread"):
            runs.clear()
    return runs


def _prompts_a_person(happening: object) -> bool:
    """What is read straight from the standard input mostly comes from another program."""
    return (
        isinstance(happening, OutsideCall)
        and happening.effect.kind == "prompt"
        and not happening.name.startswith("sys.stdin")
    )


def _store(vm: Interpreter, runnable: Runnable, config: Config) -> Store:
    """One that is not known lives at least as long as the graph that holds it."""
    if OWN_CHECKPOINTER in config.entries:
        return store_of(vm, config.entries[OWN_CHECKPOINTER])
    store, made_in = store_of(vm, runnable.checkpointer), runnable.made_in
    if runnable.passed_over and store.is_absent:
        return store._replace(passed_over=runnable.passed_over.location())
    is_shared = store.kind == "unknown" and (made_in.is_script or made_in.role == "startup")
    return store._replace(lifetime="process") if is_shared else store


def _pending(vm: Interpreter, earlier: list[Invoked], call: Call) -> Literal["", "step", "pause"]:
    """Goes by the tests of the last result or state that are known to hold here."""
    for each in reversed(earlier):
        value, is_a_state = each.value, each.fact.verb == "read"
        if True in pause_found(vm, value, call) or _is_in_a_chunk_with_a_pause(vm, each.result):
            return "pause"
        if not is_a_state:
            break
        if vm.paths.decide(value.part("next")) or vm.paths.decide(value.part("tasks")):
            return "step"
    return ""


def pause_found(vm: Interpreter, result: Unknown, call: Call) -> set[bool | None]:
    """What the tests for a pause in a result have shown, on the way to a call."""
    is_in = compute(vm, call.at, operator.contains, (result, "__interrupt__"))
    tests = (result.part("interrupts"), result.part("__interrupt__"), is_in)
    return {vm.paths.decide(test) for test in tests if isinstance(test, Unknown)}


def _is_in_a_chunk_with_a_pause(vm: Interpreter, stream: Source) -> bool:
    holding = {each.cause.at for each in vm.paths.assumptions if each.holds}
    sought = (
        use.at for use in stream.uses if (use.kind, use.detail) == ("sought", "__interrupt__")
    )
    return not holding.isdisjoint(sought)


def _is_in_a_handler(vm: Interpreter) -> bool:
    handlers = vm.conditions.handlers
    return any(each.holds and each.cause.at in handlers for each in vm.paths.assumptions)


def is_expected_to_fail(vm: Interpreter) -> bool:
    managers = (each.manager for each in vm.enclosures)
    return any(isinstance(each, Swallower) and each.is_a_test for each in managers)


def _has_run_an_unknown_graph(vm: Interpreter) -> bool:
    earlier = (each.happening for each in vm.earlier())
    return any(isinstance(each, Invoked) and each.receiver for each in earlier)


def _register(method: str) -> None:
    def on_known(
        vm: Interpreter, call: Call, runnable: Runnable, /, *a: Value, **k: Value
    ) -> Value:
        return _touch(vm, call._replace(positional=call.positional[1:]), runnable, method)

    def on_unknown(vm: Interpreter, call: Call, callee: Unknown) -> Value:
        """Treat an unknown object as a graph if it is given what only a graph takes."""
        verb = _VERBS[method.removeprefix("a")]
        given, config = _arguments(vm, call, verb)
        commands = (each for each in alternatives(given) if isinstance(each, Record))
        is_a_graph = (
            "thread_id" in config.entries
            or any("resume" in each.fields for each in commands)
            or "stream_mode" in call.named
            or (given is None and len(call.values) > 1 and verb in ("run", "stream"))
            or (verb in ("read", "update") and method.startswith("a"))
            or (verb == "read" and _has_run_an_unknown_graph(vm))
        )
        return _touch(vm, call, callee, method) if is_a_graph else MISSING

    METHODS[method] = Native(method, on_known)
    TABLE[f"*.{method}"] = on_unknown


for _method in _VERBS:
    _register(_method)
    _register(f"a{_method}")


@METHODS.handles("with_config")
def _with_config(
    vm: Interpreter, call: Call, runnable: Runnable, /, config: Value = None, **options: Value
) -> Value:
    bound = runnable.bound.then(config_of(vm, config, call)).then(
        config_of(vm, Dict(options), call)
    )
    return runnable.changed(bound=bound._replace(others=bound.others or call.more_named))


@METHODS.handles("copy")
def _copy(vm: Interpreter, call: Call, runnable: Runnable, /, update: Value = None) -> Value:
    if isinstance(update, Dict) and "config" in update.slots:
        runnable = runnable.changed(bound=config_of(vm, update.slots["config"], call))
    if update is None or (isinstance(update, Dict) and set(update.slots) <= {"config", "name"}):
        return runnable
    vm.events.append(GivenAStore(unconditional_place(vm, call.at), runnable))
    return runnable.changed(checkpointer=vm.item(update, "checkpointer", call.at))


@METHODS.handles("with_fallbacks", "with_retry")
def _with_recovery(
    vm: Interpreter, call: Call, runnable: Runnable, /, *given: Value, **options: Value
) -> Value:
    return runnable.changed(recoveries=(*runnable.recoveries, recovery_of(vm, call)))


@METHODS.handles("as_tool")
def _as_tool(
    vm: Interpreter, call: Call, runnable: Runnable, /, *given: Value, **options: Value
) -> Value:
    run = Partial(
        METHODS["invoke"], call.with_arguments(runnable, vm.unknown(call.at, "is a tool"))
    )
    name = options.get("name") or runnable.name or vm.unknown(call.at, "is named after its graph")
    return Tool(run, name, unconditional_place(vm, call.at))


@METHODS.handles("bind", "validate", "with_listeners", "with_alisteners", "with_types")
def _unchanged(vm: Interpreter, call: Call, runnable: Runnable, /, *a: Value, **k: Value) -> Value:
    return runnable


def _give_a_store(vm: Interpreter, call: Call, owner: Unknown) -> Value:
    is_a_hosts_store = owner.qualified_name.endswith("state")
    if not is_a_hosts_store:
        vm.events.append(GivenAStore(unconditional_place(vm, call.at), None))
    return MISSING


def _copy_unknown(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    if any(isinstance(each, Dict) and "checkpointer" in each.slots for each in call.values):
        vm.events.append(GivenAStore(unconditional_place(vm, call.at), None))
    return MISSING


TABLE.update({"*.checkpointer=": _give_a_store, "*.copy": _copy_unknown})
