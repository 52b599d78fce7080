"""Works out, from the uses of a result, a stream or a state, whether a pause in it is seen."""

import itertools
from collections.abc import Collection, Hashable, Iterable, Iterator

from wflint.evaluate.containers import CHANGING_METHODS
from wflint.evaluate.functions import definitions, never_run
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.modules import module_at
from wflint.evaluate.reachable import reached_from
from wflint.evaluate.sources import ANY_ITEM, CALL, STRICT_JSON, Steps, Stream
from wflint.evaluate.values import source_of
from wflint.facts.conversations import Misreading, Reception, Sight
from wflint.facts.runs import Run
from wflint.facts.values import Items, Use
from wflint.findings import Location
from wflint.frameworks.langgraph.expectations import Expectation
from wflint.frameworks.langgraph.misreadings import (
    KEY,
    failing_read,
    modes_of,
    unencodable,
    vain_looks,
)
from wflint.frameworks.langgraph.runs import Invoked
from wflint.frameworks.langgraph.streams import (
    entries_without_the_pause,
    passes_over_the_chunk,
    uses_of_the_entry,
)

_IN_A_RESULT = frozenset({"__interrupt__", "interrupts", "interrupted"})
_IN_A_STATE = frozenset({"interrupts", "next", "tasks"})
# Steps that lead to something which still holds the pause.
_KEEP_THE_PAUSE = frozenset(
    {ANY_ITEM, CALL, "_asdict", "copy", "data", "items", "model_dump"}
    | {"__aiter__", "__anext__", "__iter__", "__next__"}
)
_EVENTS_WITH_A_PAUSE = frozenset(
    {"on_chain_error", "on_chain_stream", "on_custom_event", "on_tool_error"}
)
_FINAL_EVENTS = frozenset({"on_chain_end"})
_LOGS = ("builtins.print", "logging.", "loguru.", "structlog.")
_UPDATE = (("items", CALL, ANY_ITEM, 1), ("values", CALL, ANY_ITEM))
_NODE_NAMES = (("items", CALL, ANY_ITEM, 0), ("keys", CALL, ANY_ITEM), (ANY_ITEM,))

_ADVICE = {
    "run": 'look for "__interrupt__" in the result, show it, and answer with Command(resume=...)',
    "stream": 'look for "__interrupt__" in each update, or read get_state(config).interrupts '
    "when the stream ends",
    "tokens": 'add "updates" to stream_mode and pass on its "__interrupt__", or read '
    "get_state(config).interrupts when the stream ends",
}


def reception_of(
    vm: Interpreter,
    invoked: Invoked,
    run: Run,
    expected: Expectation | None,
    all_expected: Iterable[Expectation],
) -> Reception:
    source, workflow = invoked.result, invoked.runnable
    # It has pauses other than breakpoints.
    asks = workflow is not None and run.takes_input and bool(workflow.first_pause(vm))
    is_discarded = any(each is invoked for each in never_run(vm)) or _is_left_unread(vm, invoked)
    if vain := vain_looks(vm, run, invoked):
        run = _without(run, vain)
    entries = entries_without_the_pause(vm, source) if asks else ()
    skipping = [each for each in entries if _inside_a_chunk(each) == ("items", CALL)]
    sight = "skipped" if skipping and _is_skipped(run, skipping) else _sight(run)
    if asks and sight in ("ignored", "passed on") and _picks_nodes(run):
        is_skipped = isinstance(source, Stream) and passes_over_the_chunk(vm, source)
        sight = "skipped" if is_skipped else sight
    kind = "tokens" if sight == "tokens only" else "stream" if run.verb == "stream" else "run"
    if not asks or any(map(_may_change_it, run.result)):
        failing = None
    elif sight == "looked at":
        failing = failing_read((*_uses_by_key(run), *uses_of_the_entry(vm, source)))
    else:
        failing = _encodes_an_update(run)
    return Reception(
        sight,
        _ADVICE[kind],
        _misread_at(run, asks=asks) if sight not in ("looked at", "skipped") else None,
        expected.at if expected and run.takes_input else None,
        any(each.holds(run) for each in all_expected),
        next(iter(vain.values()), None),
        failing,
        is_discarded,
    )


def _is_left_unread(vm: Interpreter, invoked: Invoked) -> bool:
    """A script has been followed to its end, so nothing is left that could read its stream.

    One round of a loop may make it for the next, so the call must be unread in every round.
    """
    is_followed = invoked.fact.situation.entry.is_script and not vm.limits_hit
    if not is_followed or not isinstance(invoked.result, Stream) or invoked.result.uses:
        return False
    rounds = (each for each in vm.noted(Invoked) if each.place.at == invoked.place.at)
    return not (any(each.result.uses for each in rounds) or _is_named_by_a_function(vm, invoked))


def _is_named_by_a_function(vm: Interpreter, invoked: Invoked) -> bool:
    """One that is handed to a library may read the stream from a global."""
    module = module_at(vm, str(vm.entry_site.file.path)).scope
    if module is None:
        return False
    named = {name for each in definitions(vm, module) for name in each.node.usage.read}
    held = reached_from(module.slots[name] for name in named & module.slots.keys())
    return any(source_of(each) is invoked.result for each in held)


def _without(run: Run, vain: Collection[Use]) -> Run:
    """If it names no event that carries a pause, the data that it hands on is that of others."""
    uses = [use for use in run.result if use not in vain]
    if not any(_names_any(use, _EVENTS_WITH_A_PAUSE) for use in uses):
        uses = [use for use in uses if use.steps != (ANY_ITEM, "data")]
    return run._replace(result=tuple(uses))


def _may_change_it(use: Use) -> bool:
    """The caller may take the pauses out, or put plain data in their place."""
    if use.kind == "stored" and use.steps is not None:
        return all(step in (ANY_ITEM, "data") or isinstance(step, int) for step in use.steps)
    return use.kind == "read" and use.is_attribute and use.detail in CHANGING_METHODS


def _uses_by_key(run: Run) -> Iterator[Use]:
    """Those of the list of pauses, with the steps from there."""
    for use in run.result:
        if use.steps and KEY in use.steps:
            yield use._replace(steps=use.steps[use.steps.index(KEY) + 1 :])


def _encodes_an_update(run: Run) -> Misreading | None:
    """Every chunk of a stream of updates goes to a call that takes only plain data."""
    is_wrapped = run.options.get("subgraphs") or run.options.get("version")
    is_listed = isinstance(run.options.get("stream_mode"), Items)
    if modes_of(run) != {"updates"} or is_wrapped or is_listed:
        return None
    if any(_is_a_guard(use, _inside_a_chunk(use.steps or ())) for use in run.result):
        return None
    holders = [(ANY_ITEM, *steps) for steps in ((), *_UPDATE)]
    encoded = (use for use in run.result if use.detail == STRICT_JSON and use.steps in holders)
    return next((unencodable(use) for use in encoded if use.kind == "shown"), None)


def _sight(run: Run) -> Sight:
    marks = _IN_A_RESULT if run.takes_input else _IN_A_STATE
    looks = [use for use in run.result if _names_any(use, marks)]
    if run.takes_input and modes_of(run) == {"messages"}:
        return "tokens only"
    if run.takes_input and looks:
        return "looked at"
    wholes = [use for use in run.result if _is_whole(run, use)]
    kinds = {use.kind for use in (*looks, *wholes)}
    if looks and {use.kind for use in looks} != {"read", "shown"}:
        return "looked at"
    if kinds - {"read", "shown", "sought"}:
        return "passed on"
    if kinds:
        # Text that is made of a whole event may well be sent on.
        return "passed on" if run.takes_input else "printed"
    is_events = run.method.endswith("stream_events") and run.result
    if is_events and not any(_names_any(use, _EVENTS_WITH_A_PAUSE) for use in run.result):
        return "ignored" if _takes_the_final_state(run) else "tokens only"
    return "tokens only" if "messages" in modes_of(run) else "ignored"


def _is_skipped(run: Run, skipping: Collection[Steps]) -> bool:
    """No other use can show the pause, and no other mode brings the question."""
    others = tuple(
        use
        for use in run.result
        if not any((use.steps or ())[: len(each)] == each for each in skipping)
    )
    is_unseen = _sight(run._replace(result=others)) in ("ignored", "tokens only")
    return is_unseen and modes_of(run) - {"messages"} in ({"updates"}, {"values"})


def _picks_nodes(run: Run) -> bool:
    """A handler tests which node each update is from."""
    is_wrapped = run.options.get("subgraphs") or run.options.get("version")
    if not run.situation.entry.is_request or modes_of(run) - {"messages"} != {"updates"}:
        return False
    guards = (use for use in run.result if _is_a_guard(use, _inside_a_chunk(use.steps or ())))
    return not is_wrapped and any(use.constants or use.kind == "sought" for use in guards)


def _takes_the_final_state(run: Run) -> bool:
    """It holds no pause, but a node may have left the question in it."""
    reads_an_output = any(use.steps == (ANY_ITEM, "data", "output") for use in run.result)
    return reads_an_output and any(_names_any(use, _FINAL_EVENTS) for use in run.result)


def _names_any(use: Use, names: frozenset[str]) -> bool:
    details = use.detail if isinstance(use.detail, tuple) else (use.detail,)
    if use.kind == "matched":
        return str(use.detail).endswith((".INTERRUPT", ".Interrupt"))
    return not names.isdisjoint((*(use.steps or ()), *details))


def _is_whole(run: Run, use: Use) -> bool:
    # A stream's `values()` gives its updates, while a state's `values` are only its data.
    keeps = _KEEP_THE_PAUSE | {"values"} if run.takes_input else _KEEP_THE_PAUSE
    steps = use.steps or ()
    if run.situation.entry.is_request and str(use.detail).startswith(_LOGS):
        return False
    return (
        use.kind in ("passed", "returned", "shown", "spread", "stored")
        and use.steps is not None
        and all(step in keeps or isinstance(step, int) for step in steps)
        and not (run.verb == "stream" and _is_of_the_node_name(steps))
    )


def _misread_at(run: Run, *, asks: bool) -> Location | None:
    """A pause comes as a tuple under its own key, so reading it as a node's dict raises."""
    if not {"updates"} <= modes_of(run) <= {"custom", "messages", "updates"}:
        return None
    uses = [(use, _inside_a_chunk(use.steps or ())) for use in run.result]
    if any(_is_a_guard(use, steps) for use, steps in uses):
        return None
    inside = [(use, _inside_an_update(steps)) for use, steps in uses]
    reads = [use for use, steps in inside if use.kind == "read" and steps and _is_a_name(steps[0])]
    # A breakpoint's tuple is empty, so it passes for no entries.
    reads += [use for use, steps in inside if use.kind == "spread" and steps == () and asks]
    return min((use.at for use in reads), default=None)


def _is_a_guard(use: Use, steps: Steps) -> bool:
    """It tests which node a chunk is from, or what kind of thing its update is."""
    if use.kind not in ("compared", "sought", "truth") or use.steps is None:
        return False
    if _is_of_the_node_name(use.steps) or (use.kind == "sought" and len(steps) == 1):
        return True
    inside = _inside_an_update(steps)
    is_of_its_kind = inside is not None and len(inside) == (use.kind == "sought")
    return is_of_its_kind and use.kind != "truth" and use.detail != (None,)


def _is_of_the_node_name(steps: Steps) -> bool:
    inside = _inside_a_chunk(steps)
    return any(inside[: len(each)] == each for each in _NODE_NAMES)


def _inside_a_chunk(steps: Steps) -> Steps:
    """A chunk may come in a tuple with its mode and its namespace, or as the `data` of a dict."""
    inside = itertools.dropwhile(lambda step: step == "data" or isinstance(step, int), steps[1:])
    return tuple(inside)


def _inside_an_update(steps: Steps) -> Steps | None:
    return next((steps[len(each) :] for each in _UPDATE if steps[: len(each)] == each), None)


def _is_a_name(step: Hashable) -> bool:
    return isinstance(step, str) and step.isidentifier()
