"""Finds where a caller reads a pause in a place or a form that LangGraph does not give it."""

from collections.abc import Hashable, Iterable
from typing import TypeAlias

from wfengine.shape import quoted
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.sources import ANY_ITEM, STRICT_JSON, Steps, Stream
from wflint.facts.conversations import Misreading
from wflint.facts.runs import Run
from wflint.facts.values import Constant, Items, Use
from wflint.frameworks.langgraph.agents import Agent
from wflint.frameworks.langgraph.graphs import Graph
from wflint.frameworks.langgraph.runs import Invoked
from wflint.frameworks.langgraph.state import state_of_agent, state_of_graph

KEY = "__interrupt__"

_Look: TypeAlias = tuple[str, str]
"""Where a caller looks, in words, and what it should do instead."""

_LIKE_THE_KEY = frozenset(
    {"__interrupt", "__interrupted__", "__interrupts__", "_interrupt_", "interrupt", "interrupts"}
)
_NO_SUCH_EVENTS: dict[Steps, set[str]] = {
    (ANY_ITEM, "event"): {"on_chain_interrupt", "on_graph_interrupt", "on_interrupt"},
    (ANY_ITEM, "name"): {KEY},
}
_OF_ONE_PAUSE = frozenset({"id", "value"})
_TESTS = ("compared", "matched", "sought")

_READ_THE_VALUE = "take an item of the list of pauses, and read its attribute `value`"


def modes_of(run: Run) -> set[Hashable]:
    """Those of a stream. Empty if they are not known."""
    given = run.options.get("stream_mode")
    if run.method not in ("stream", "astream") or run.options.others:
        return set()
    if given is None:
        return {"updates"}
    items = given.items if isinstance(given, Items) and not given.is_open else (given,)
    known = [each.value for each in items if isinstance(each, Constant)]
    return set(known) if len(known) == len(items) else set()


def vain_looks(vm: Interpreter, run: Run, invoked: Invoked) -> dict[Use, Misreading]:
    """The uses of a result, an event or a state that look for a pause where it never is."""
    looks, workflow, source = {}, invoked.runnable, invoked.result
    if not isinstance(workflow, Graph | Agent):
        return {}
    # A later version of a result, or of a chunk, has another form.
    is_plain = not (run.options.get("version") or run.options.others)
    for use in run.result:
        if isinstance(source, Stream):
            found = _look_in_a_stream(run, use, source) if is_plain else None
        elif run.verb == "run":
            found = _look_in_a_result(vm, run, use, workflow) if is_plain else None
        else:
            found = _look_in_a_state_or_event(run, use)
        if found:
            place, advice = found
            story = f"this looks for the pause {place}, where it never is"
            looks[use] = Misreading(use.at, story, "never finds a pause", advice)
    return looks


def _look_in_a_state_or_event(run: Run, use: Use) -> _Look | None:
    steps = use.steps or ()
    if run.verb == "read" and steps[:2] == ("values", KEY):
        return "among the values of the state", "read `next` and `interrupts` of the snapshot"
    if run.method.endswith("stream_events") and steps in _NO_SUCH_EVENTS:
        names = set(map(str, use.constants))
        if names and names <= _NO_SUCH_EVENTS[steps]:
            advice = "read `next` and `interrupts` of get_state(config) when the stream ends"
            return f"in an event {quoted(min(names))}", advice
    return None


def _look_in_a_result(vm: Interpreter, run: Run, use: Use, made: Graph | Agent) -> _Look | None:
    name, advice = next(iter(use.steps or ()), None), f'the result is a dict: read its key "{KEY}"'
    if name in (KEY, *_LIKE_THE_KEY) and _has_only_breakpoints(vm, made):
        is_own = name != KEY and not _lacks(vm, made, str(name))
        return None if is_own else ("at a breakpoint in the result", "read get_state(config).next")
    if name in (KEY, "interrupts") and _is_only_an_attribute(run, (name,)):
        return f"in the attribute `{name}` of a dict", advice
    if name in _LIKE_THE_KEY and _lacks(vm, made, str(name)):
        return f"under the key {quoted(str(name))}", advice
    return None


def _look_in_a_stream(run: Run, use: Use, stream: Stream) -> _Look | None:
    steps, modes = use.steps or (), modes_of(run)
    if KEY in steps and "custom" in modes and modes <= {"custom", "messages"}:
        return "in a stream of other modes", 'add "updates" to stream_mode'
    is_a_tuple = stream.labels or run.options.get("subgraphs") == Constant(True)
    is_tested = any(each.kind == "matched" and each.steps == (ANY_ITEM,) for each in run.result)
    is_the_label = steps == (ANY_ITEM, 0) and use.detail == (KEY,)
    if is_a_tuple and not is_tested and (steps[:2] == (ANY_ITEM, KEY) or is_the_label):
        return "in the tuple around a chunk", f'look for "{KEY}" in the last item of the tuple'
    return None


def _has_only_breakpoints(vm: Interpreter, made: Graph | Agent) -> bool:
    return bool(made.breakpoints.before or made.breakpoints.after) and not made.first_pause(vm)


def _is_only_an_attribute(run: Run, steps: Steps) -> bool:
    reads = [use for use in run.result if use.steps == steps and use.kind in ("read", "sought")]
    return bool(reads) and all(use.is_attribute for use in reads)


def _lacks(vm: Interpreter, made: Graph | Agent, key: str) -> bool:
    state = state_of_graph(vm, made) if isinstance(made, Graph) else state_of_agent(vm, made)
    return state.is_complete and state.key(key) is None


def failing_read(uses: Iterable[Use]) -> Misreading | None:
    """Among the uses of the list of pauses, with the steps from there."""
    uses = [use for use in uses if use.steps is not None]
    # Code that asks what it has been given may be ready for more than one form.
    tests = [use for use in uses if use.kind in _TESTS and use.detail not in (KEY, (None,))]
    if any(len(use.steps or ()) <= (2 if use.kind == "sought" else 1) for use in tests):
        return None
    # Beside a read in the right form, another is a fallback.
    if any(use.is_attribute and len(use.steps or ()) == 2 for use in uses):
        uses = [use for use in uses if use.kind != "read"]
    if any(use.steps and not str(use.steps[0]).isidentifier() for use in uses):  # It takes an item.
        uses = [use for use in uses if use.steps not in (("id",), ("value",))]
    return next(filter(None, map(_failure, uses)), None)


def _failure(use: Use) -> Misreading | None:
    match use.kind, use.steps:
        case "read", (str(name),) if name in _OF_ONE_PAUSE:
            story = f"this reads {quoted(name)} of the list of pauses, not of one of them"
        case "read", (int() | "[]", str(name)) if not use.is_attribute and name.isidentifier():
            story = f"this reads the key {quoted(name)} of a pause, which is no dict"
        case "shown", () | (int() | "[]",) if use.detail == STRICT_JSON:
            return unencodable(use)
        case _:
            return None
    return Misreading(use.at, story, "raises when the run pauses", _READ_THE_VALUE)


def unencodable(use: Use) -> Misreading:
    story = "this hands a pause to `json.dumps`, which cannot encode it"
    advice = f'look for "{KEY}" first, and send the `value` of each pause'
    return Misreading(use.at, story, "raises TypeError when the run pauses", advice)
