"""What is not followed, as only the facts of the whole project can tell."""

from collections.abc import Iterator

from wflint.effects import effect_of
from wflint.facts import Facts, Where
from wflint.facts.actions import Asking
from wflint.facts.runs import Resume, Run
from wflint.facts.serving import HandedOver, SomeWorkers
from wflint.facts.unknowns import NotFollowed
from wflint.facts.values import Constant, is_a_test_file
from wflint.facts.workflows import HostedFunction, PlainFunction, Workflow
from wflint.findings import Location
from wflint.rules.queries import pausing, storeless
from wflint.rules.queries.answers import (
    asks_for_a_decision,
    own_askings,
    sent_to,
    uses_of,
    verdicts,
)
from wflint.rules.queries.effects import adds_up, effects_of, parting, repeated_in_a_loop
from wflint.rules.queries.outside_runs import pauses_in_a_run, replayed_askings_in_use
from wflint.rules.queries.replies import is_ever_resumed
from wflint.rules.queries.stores import pauses_in_memory
from wflint.rules.queries.workflows import schedule_of, workflow_of, workflows_outside_tests


def loose_ends(facts: Facts) -> Iterator[NotFollowed]:
    yield from _handed_over(facts)
    yield from _never_answered(facts)
    yield from _for_unknown_hosts(facts)
    yield from _under_some_workers(facts)
    yield from _open_routes(facts)
    yield from _with_too_many_steps(facts)
    yield from _perhaps_repeated(facts)
    yield from _read_unseen(facts)
    yield from _true_unless_blank(facts)
    yield from _perhaps_on_a_new_store(facts)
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
            yield _at(reference.at, "whether this graph is resumed", reason, run.where.at)


def pauses_of_no_graph(facts: Facts) -> Iterator[NotFollowed]:
    """Those in a function that the project uses, but that no graph is seen to call."""
    askings = [each for each in facts.of(Asking) if each.framework == "langgraph"]
    hosted = facts.derived(pauses_in_a_run)
    # Users are found by name, so those of a function in a graph are also its namesake's.
    plain, in_graphs = facts.of(PlainFunction), {each.where.at for each in facts.of(HostedFunction)}
    taken = {each.name for each in plain if each.where.at in in_graphs}
    unused = {each.where.at for each in plain if not each.users or each.name in taken}
    for asking in askings if facts.of(Workflow) else ():
        entry, at = asking.situation.entry, asking.where.at
        is_used = entry.kind == "function" and not entry.is_test and entry.at not in unused
        if is_used and at not in hosted and not asking.is_inner:
            reason = f"no node or tool is seen to call `{entry.name}`"
            yield _at(at, "the graph of this pause", reason, entry.at)


def _handed_over(facts: Facts) -> Iterator[NotFollowed]:
    resumed = {
        run.workflow.at
        for run in facts.derived(pausing.own_runs)
        if run.workflow and pausing.goes_on(run)
    }
    for where, reference, _, to, _ in facts.of(HandedOver):
        workflow = workflow_of(facts, reference)
        is_own = workflow and not workflow.is_in_a_test
        if is_own and pausing.is_pausing(workflow) and reference.at not in resumed:
            reason = f"it is handed to `{to}`, which the linter cannot follow"
            yield _at(where.at, "how this graph is run and resumed", reason, reference.at)


def _never_answered(facts: Facts) -> Iterator[NotFollowed]:
    """Another service may resume it, so this is no fault of AWF805's."""
    if any(not each.situation.entry.is_test for each in facts.of(Resume)):
        return
    for run in facts.derived(pausing.own_runs):
        is_shown = run.situation.entry.is_request and run.reception.sight == "looked at"
        graph = workflow_of(facts, run.workflow) if is_shown and not run.store.is_absent else None
        if graph and pausing.is_pausing(graph) and not is_ever_resumed(facts, graph):
            reason = "a handler looks for it, but nothing in the project is seen to resume it"
            yield _at(graph.where.at, "how this graph's pause is answered", reason, run.where.at)


def _under_some_workers(facts: Facts) -> Iterator[NotFollowed]:
    for where, reason in facts.of(SomeWorkers):
        for held in facts.derived(pauses_in_memory)[:1]:
            yield _at(where.at, "whether one process holds all pauses", reason, held.made_at)


def _for_unknown_hosts(facts: Facts) -> Iterator[NotFollowed]:
    """A decorator of an installed package may make a function the handler of many users."""
    for run in facts.derived(pausing.own_runs):
        entry = run.situation.entry
        is_known = entry.host or entry.is_command or entry.is_queued or entry.is_before_commands
        is_fixed = isinstance(run.thread, Constant) and not run.store.is_absent
        if entry.decorators and is_fixed and run.takes_input and not is_known:
            reason = f"its id is a constant, and `{entry.decorators[-1]}` decides who calls it"
            yield _at(run.where.at, "whether users share this thread", reason, entry.at)


def _open_routes(facts: Facts) -> Iterator[NotFollowed]:
    """A router without a map of paths may name a node that is not there."""
    for graph in workflows_outside_tests(facts):
        for router in graph.decisions:
            if (
                router.router_at
                and router.added_at
                and not (router.is_complete or router.returned_part)
            ):
                part, reason = f'what follows "{router.source}"', "its router's result is not known"
                yield _at(router.added_at, part, reason, router.router_at)


def _with_too_many_steps(facts: Facts) -> Iterator[NotFollowed]:
    for graph in workflows_outside_tests(facts):
        if schedule_of(facts, graph).is_cut_short:
            reason = "there are too many ways through the graph"
            yield _at(graph.where.at, "which nodes run together", reason, graph.where.at)


def _perhaps_repeated(facts: Facts) -> Iterator[NotFollowed]:
    """The first call before a pause that may change something, unless another surely does."""
    for asking in facts.derived(replayed_askings_in_use):
        unclear = (e for e in asking.before if e.effect.kind == "unclear" and not e.is_guarded)
        action = next((each for each in unclear if not each.name.endswith("commit")), None)
        is_reported = any(map(adds_up, asking.before)) or repeated_in_a_loop(asking)
        if action and not (is_reported or asking.situation.entry.is_test):
            where, name = parting(action, asking)
            reason = f"it {action.effect.does}, and does so again on each resume"
            yield _at(where.at, f"whether `{name}` is safe to repeat", reason, action.where.at)


def _read_unseen(facts: Facts) -> Iterator[NotFollowed]:
    """An answer is only tested as what unknown code makes of it."""
    for asking in own_askings(facts):
        tests = [use for use in asking.uses if use.kind in ("compared", "truth")]
        passed = (use for use in asking.uses if use.kind == "passed" and use.steps is not None)
        unread = (use for use in passed if not str(use.detail).startswith("pydantic."))
        calls = [use for use in unread if effect_of(str(use.detail or "")).kind == "none"]
        is_decided_unseen = tests and all(use.steps is None for use in tests)
        if (
            calls
            and is_decided_unseen
            and effects_of(asking.after)
            and not asking.situation.entry.is_test
        ):
            reason = "it is tested only as what a call that is not followed makes of it"
            yield _at(asking.where.at, "which answers approve", reason, calls[0].at)


def _true_unless_blank(facts: Facts) -> Iterator[NotFollowed]:
    """A request for approval only tests whether its answer is true, which any word is."""
    for asking in own_askings(facts):
        tests = {
            (e.kind, e.steps)
            for e in uses_of(facts, asking)
            if e.kind in ("compared", "truth", "read")
        }
        if tests != {("truth", ())} or not asks_for_a_decision(asking):
            continue
        for sent in sent_to(facts, asking):
            is_untyped = any(each[:2] == ((), "anything") for each in verdicts(sent.value))
            if is_untyped and not is_a_test_file(sent.where.at.path):
                reason = "the pause takes any true value for a yes, and this one may be a text"
                yield _at(sent.where.at, "what is sent as a refusal", reason, asking.where.at)


def _perhaps_on_a_new_store(facts: Facts) -> Iterator[NotFollowed]:
    for run in facts.derived(pausing.own_runs):
        store = run.store.origin
        is_first = run.answers and not run.earlier and run.store.lifetime == "request"
        if is_first and store and store.made and store.made.branches - run.situation.branches:
            reason = "on some ways it is made for this request alone"
            yield _at(run.where.at, "whether the checkpointer holds the pause", reason, store.at)


def _at(at: Location, part: str, reason: str, source: Location) -> NotFollowed:
    return NotFollowed(Where(at, (), at.path), part, reason, source, is_shared=True)
