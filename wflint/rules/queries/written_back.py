"""Callers that give a thread what they have just read from it."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from wflint.facts import Facts
from wflint.facts.runs import Run
from wflint.facts.values import Data, Items, Mapping, Open, Record
from wflint.rules.queries.runs import earlier_on_its_thread, earlier_runs

_TO_THE_STATE = {"result": (), "snapshot": ("values",)}
_ANY_ITEM = "[]"
_TAKE_OUT = ("clear", "pop")


class WrittenBack(NamedTuple):
    read: Run
    is_by_name: bool
    """If not, it comes along with the whole state, in which the caller may have replaced it."""


def written_back(facts: Facts, run: Run, key: str) -> WrittenBack | None:
    """Whether the run's input or update has all that an earlier call found under the key."""
    if run.thread is None or run.is_thread_deleted or run.store.kind not in ("memory", "durable"):
        return None
    given = run.input.fields.get("update") if isinstance(run.input, Record) else run.input
    for value, steps in _whole_parts(given, key):
        read = _read_from(facts, run, value, steps)
        if read and not _may_be_taken_out(read, key) and _is_as_it_was_read(facts, run, read):
            return WrittenBack(read, is_by_name=bool(steps))
    return None


def _whole_parts(given: Data | None, key: str) -> Iterator[tuple[Open, tuple[Hashable, ...]]]:
    """Each with the steps that lead to it from the state, if it is to hold all of the key."""
    value = given.get(key) if isinstance(given, Mapping) else None
    if isinstance(given, Open):
        yield given, ()
    elif isinstance(value, Open):
        yield value, (key,)
    elif isinstance(value, Items) and value.is_open:
        yield from ((each, (key, _ANY_ITEM)) for each in value.items if isinstance(each, Open))


def _read_from(facts: Facts, run: Run, value: Open, steps: tuple[Hashable, ...]) -> Run | None:
    """The call that gave the value. To copy a state to another thread doubles nothing."""
    origin = value.part_of
    if origin is None or origin.kind not in _TO_THE_STATE:
        return None
    if value.steps != (*_TO_THE_STATE[origin.kind], *steps):
        return None
    reads = [each for each in earlier_runs(facts, run) if origin.at.holds(each.where.at)]
    on_its_thread = earlier_on_its_thread(facts, run)
    is_own = all(each in on_its_thread and each.workflow == run.workflow for each in reads)
    return reads[-1] if reads and is_own else None


def _may_be_taken_out(read: Run, key: str) -> bool:
    """The caller replaces the entry, or removes something from what it has read."""
    return any(
        (use.kind == "edited" and use.detail == key)
        or (use.kind == "read" and use.is_attribute and use.detail in _TAKE_OUT)
        for use in read.result
    )


def _is_as_it_was_read(facts: Facts, run: Run, read: Run) -> bool:
    """An update in between may have emptied the key, and another checkpoint may have less."""
    updates = (each for each in earlier_on_its_thread(facts, run) if each.verb == "update")
    is_updated = any(read.number in each.earlier and each.where != run.where for each in updates)
    return not is_updated and run.config.get("checkpoint_id") == read.config.get("checkpoint_id")
