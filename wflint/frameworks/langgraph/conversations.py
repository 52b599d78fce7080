"""The turns and answers of a thread, and LangChain's message histories."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.sources import Source
from wflint.evaluate.values import Unknown, Value
from wflint.evaluate.wording import where
from wflint.facts.conversations import Answering, Turn
from wflint.facts.runs import Run, is_no_map_of_ids
from wflint.facts.values import Mapping, Open, is_none, open_parts, options
from wflint.facts.workflows import Store
from wflint.frameworks import describing
from wflint.frameworks.langgraph.configs import config_of
from wflint.frameworks.pausing import unconditional_place
from wflint.source.file import Site

TABLE = Table()

_BY_ID = "have the client send the interrupt's id, and resume with {interrupt_id: answer}"
_CALLS = ("invoke", "ainvoke", "stream", "astream", "astream_events")


def turns_and_answers(runs: Sequence[Run]) -> Iterator[Turn | Answering]:
    numbered = {run.number: run for run in runs}
    for run in runs:
        is_kept = run.thread is not None and not run.is_thread_deleted
        if run.takes_input and is_kept and not run.is_thread_one_of_several:
            is_resume = bool(run.answers) or is_none(run.input)
            yield Turn(
                run.where,
                run.situation,
                run.thread,
                "thread_id",
                run.store,
                run.workflow,
                is_resume,
                run.thread_at,
                run.store.address,
                not is_resume and _is_a_job(run),
            )
        if run.answers:
            is_plain = any(all(map(is_no_map_of_ids, options(each))) for each in run.answers)
            earlier = [numbered[each] for each in run.earlier if each in numbered]
            is_tied = run.config.get("checkpoint_id") is not None or any(map(_ties, earlier))
            yield Answering(run.where, run.situation, is_plain and not is_tied, _BY_ID)


def _is_a_job(run: Run) -> bool:
    has_a_task = not isinstance(run.input, Mapping) or bool(run.input.entries)
    is_fixed = all(map(_is_a_time, open_parts(run.input)))
    return is_fixed and (has_a_task or run.situation.entry.only_reads)


def _is_a_time(part: Open) -> bool:
    return bool(part.influences) and all(each.kind in ("clock", "time") for each in part.influences)


def _ties(earlier: Run) -> bool:
    """The caller has made this pause itself, or compares its id with the one that it was given."""
    return earlier.takes_input or any(
        use.kind == "compared" and {"id", "checkpoint_id", "interrupt_id"} & set(use.steps or ())
        for use in earlier.result
    )


class TurnTaken(NamedTuple):
    place: Place
    fact: Turn


class _WithHistory(Model):
    """A runnable that looks up its message history by a `session_id`."""

    __slots__ = ("look_up",)

    def __init__(self, look_up: Value) -> None:
        self.look_up = look_up

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in _CALLS:
            return Method(Native(name, _take_a_turn), self)
        return super().attribute(vm, name, at)


@TABLE.handles(
    "langchain_core.runnables.RunnableWithMessageHistory",
    "langchain_core.runnables.history.RunnableWithMessageHistory",
)
def _with_history(
    vm: Interpreter, call: Call, runnable: Value, get_session_history: Value, **others: Value
) -> Value:
    if "history_factory_config" in others:  # It has keys of its own.
        return vm.call_unknown(None, call)
    return _WithHistory(get_session_history)


def _take_a_turn(
    vm: Interpreter,
    call: Call,
    chain: _WithHistory,
    /,
    input: Value = None,
    config: Value = None,
    **others: Value,
) -> Value:
    key = config_of(vm, config, call).entries.get("session_id")
    if key is not None and (store := _store_of(vm, call, chain)):
        place, situation = unconditional_place(vm, call.at), describing.situation(vm)
        turn = Turn(
            where(vm, place), situation, describing.describe(vm, key), "session_id", store, None
        )
        vm.events.append(TurnTaken(place, turn))
    result = vm.unknown(call.whole, "is a model's reply", input)
    vm.risks += 1
    return result


def _store_of(vm: Interpreter, call: Call, chain: _WithHistory) -> Store | None:
    """None unless the id alone picks a history that outlives the call."""
    source = Source("session id", call.at)

    def look_up() -> Store | None:
        mark, key = vm.heap.mark(), vm.tracked(source, "is a session id")
        history = vm.call(chain.look_up, call.with_arguments(key))
        cells = (each for each in vm.heap.changed_since(mark) if isinstance(each, Dict))
        if any(key in each.slots and each.born < vm.stack.root.began for each in cells):
            return Store("memory", lifetime="process")
        name = history.qualified_name if isinstance(history, Unknown) else ""
        is_given_the_id = any(use.kind == "passed" and use.steps == () for use in source.uses)
        is_durable = name.endswith("ChatMessageHistory()") and "Streamlit" not in name
        return Store("durable", name) if is_durable and is_given_the_id else None

    store = vm.try_out(look_up)
    return store if isinstance(store, Store) else None
