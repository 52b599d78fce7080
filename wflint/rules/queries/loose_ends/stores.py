"""What is not known about where a pause is kept, and who shares it."""

from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.runs import Run
from wflint.facts.serving import SomeWorkers
from wflint.facts.unknowns import NotFollowed
from wflint.facts.values import Constant
from wflint.rules.queries import pausing, storeless
from wflint.rules.queries.loose_ends.marking import not_known
from wflint.rules.queries.stores import pauses_in_memory
from wflint.rules.queries.workflows import workflow_of


def loose_ends(facts: Facts) -> Iterator[NotFollowed]:
    yield from _for_unknown_hosts(facts)
    yield from _under_some_workers(facts)
    yield from _perhaps_on_a_new_store(facts)
    yield from _perhaps_without_a_store(facts)


def _for_unknown_hosts(facts: Facts) -> Iterator[NotFollowed]:
    """A decorator of an installed package may make a function the handler of many users."""
    for run in facts.derived(pausing.own_runs):
        entry = run.situation.entry
        is_known = entry.host or entry.is_command or entry.is_queued or entry.is_before_commands
        is_fixed = isinstance(run.thread, Constant) and not run.store.is_absent
        if entry.decorators and is_fixed and run.takes_input and not is_known:
            reason = f"its id is a constant, and `{entry.decorators[-1]}` decides who calls it"
            yield not_known(run.where.at, "whether users share this thread", reason, entry.at)


def _under_some_workers(facts: Facts) -> Iterator[NotFollowed]:
    for where, reason in facts.of(SomeWorkers):
        for held in facts.derived(pauses_in_memory)[:1]:
            yield not_known(where.at, "whether one process holds all pauses", reason, held.made_at)


def _perhaps_on_a_new_store(facts: Facts) -> Iterator[NotFollowed]:
    for run in facts.derived(pausing.own_runs):
        store = run.store.origin
        is_first = run.answers and not run.earlier and run.store.lifetime == "request"
        if is_first and store and store.made and store.made.branches - run.situation.branches:
            reason = "on some ways it is made for this request alone"
            yield not_known(
                run.where.at, "whether the checkpointer holds the pause", reason, store.at
            )


def _perhaps_without_a_store(facts: Facts) -> Iterator[NotFollowed]:
    found = facts.derived(storeless.storeless)
    settled = {each.workflow.at for each in found if each.is_resumed != "perhaps"}
    # Start-up code often makes a graph again, in the same place, once it has a store.
    settled |= {
        run.workflow.at for run in facts.of(Run) if run.workflow and not run.store.is_absent
    }
    for run, reference, _ in found:
        workflow = workflow_of(facts, reference)
        if reference.at in settled or run.situation.entry.is_test:
            continue
        if workflow and workflow.may_pause and not storeless.is_given_a_store(facts, reference):
            reason = "it has no checkpointer, but a resume may get another graph, or give it one"
            yield not_known(reference.at, "whether this graph is resumed", reason, run.where.at)
