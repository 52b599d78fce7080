"""Finds a person's reply that is sent to a paused run as a new input."""

import itertools
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from wflint.facts import Facts
from wflint.facts.runs import ReplyAsInput, Resume, Run
from wflint.facts.values import (
    Data,
    Items,
    Mapping,
    Open,
    Text,
    influences,
    is_a_test_file,
    made_from,
    open_parts,
    options,
)
from wflint.facts.workflows import StoreAssigned, Workflow
from wflint.rules.queries import pausing
from wflint.rules.queries.answers import is_a_bool, is_a_flag, is_a_verdicts_key
from wflint.rules.queries.runs import earlier_on_its_thread
from wflint.rules.queries.workflows import places_of, workflow_of


class Restart(NamedTuple):
    run: Run
    workflow: Workflow
    is_certain: bool
    paused: Run | None = None
    """The call that has left the thread paused, or found it so."""


def restarts(facts: Facts) -> list[Restart]:
    found: list[Restart] = []
    by_workflow: dict[object, tuple[Workflow, list[Run]]] = {}
    for run in facts.derived(pausing.own_runs):
        workflow = workflow_of(facts, run.workflow)
        has_a_store = not run.store.is_absent or facts.of(StoreAssigned)
        if workflow and pausing.is_pausing(workflow) and has_a_store and _gives_new_input(run):
            by_workflow.setdefault(places_of(facts, workflow), (workflow, []))[1].append(run)
    for workflow, runs in by_workflow.values():
        seen = list(_on_a_paused_thread(facts, workflow, runs))
        # Several ways of sending one reply are one fault.
        by_pause = {(e.paused or e.run).where: e for e in reversed(seen) if not e.is_certain}
        seen = [each for each in seen if each.is_certain or each in by_pause.values()]
        if pausing.only_ends_a_turn(facts, workflow):
            found += (each for each in seen if each.run.pending)
        else:
            found += seen or _in_a_later_call(facts, workflow, runs)
    return found


def replies_as_input(facts: Facts) -> Iterator[ReplyAsInput]:
    """A file that does answer pauses is taken to drop one on purpose."""
    answering = {each.where.at.path for each in facts.of(Resume)}
    for reply in facts.of(ReplyAsInput):
        path = reply.where.at.path
        if not (is_a_test_file(path) or (reply.paused_at and path in answering)):
            yield reply


def _gives_new_input(run: Run) -> bool:
    """What is not known at all may be a resume."""
    return (
        run.verb in ("run", "stream")
        and (run.thread is not None or run.config.others is not None)
        and run.input is not None
        and not pausing.goes_on(run)
        and not _answers_a_tool_call(run.input)
        and not any(
            isinstance(each, Open) and not _is_data(each, run) for each in options(run.input)
        )
    )


def _answers_a_tool_call(given: Data) -> bool:
    """That is how a call is refused at a breakpoint: the run is meant to start again."""
    messages = (each.get("messages") for each in options(given) if isinstance(each, Mapping))
    lists = (each for one in messages for each in options(one))
    items = (item for each in lists for item in (each.items if isinstance(each, Items) else [each]))
    return any(
        (isinstance(each, Open) and each.name.endswith(".ToolMessage()"))
        or (isinstance(each, Mapping) and each.get("tool_call_id"))
        for each in items
    )


def _is_data(value: Open, run: Run) -> bool:
    from_a_client = value.part_of and value.part_of.kind == "parameter"
    is_a_state = value.part_of and value.part_of.kind in ("result", "snapshot")
    return bool(is_a_state or (from_a_client and run.situation.entry.is_request))


def is_ever_resumed(facts: Facts, workflow: Workflow) -> bool:
    runs = [run for run in pausing.runs_that_may_be_of(facts, workflow) if run.takes_input]
    return pausing.is_answered(facts, workflow) or any(map(pausing.goes_on, runs))


def _on_a_paused_thread(facts: Facts, workflow: Workflow, runs: list[Run]) -> Iterator[Restart]:
    for run in runs:
        earlier = earlier_on_its_thread(facts, run)
        if not earlier or run.is_after_a_failure or run.is_found_idle:
            continue
        if run.pending:
            is_like_a_start = _is_like_a_start(facts, workflow, run, runs)
            is_meant = is_like_a_start and _starts_over(run)
            if not (is_meant or _is_resumed_instead(facts, run)):
                yield Restart(run, workflow, not is_like_a_start, earlier[-1])
            continue
        if earlier[-1].verb == "update" and _follows_an_edit(facts, workflow, run, earlier[-1]):
            yield Restart(run, workflow, False, earlier[-1])
            continue
        last = next((each for each in reversed(earlier) if each.takes_input), None)
        if last is None or last.workflow != run.workflow or pausing.goes_on(last):
            continue
        changed = _changed_keys(last.input, run.input)
        is_an_answer = bool(changed & answer_keys_of(facts, workflow))
        is_paused = pausing.always_pauses(facts, workflow)
        if _is_the_next_item(run, last) and not is_an_answer:
            continue
        if not is_ever_resumed(facts, workflow) and (is_an_answer or (changed and is_paused)):
            is_another_form = _keys(last.input).isdisjoint(_keys(run.input))
            yield Restart(run, workflow, is_paused and (is_an_answer or is_another_form), last)
        elif (is_an_answer and not _is_resumed_beside(facts, run)) or (
            _replies_to_a_look(run, earlier) and not is_ever_resumed(facts, workflow)
        ):
            yield Restart(run, workflow, False, last)


def _is_like_a_start(facts: Facts, workflow: Workflow, run: Run, runs: list[Run]) -> bool:
    """It carries what a first input does and no answer, in a project that knows how to resume."""
    own = _keys(run.input)
    starts = (_keys(each.input) for each in runs if not each.pending)
    is_no_answer = bool(own) and own.isdisjoint(answer_keys_of(facts, workflow))
    return is_no_answer and any(own <= each for each in starts) and is_ever_resumed(facts, workflow)


def _starts_over(run: Run) -> bool:
    """A caller's flag or the pause's age asks for that, or the input is the thread's own."""
    of_the_thread = influences(run.config)
    given = influences(run.input) - of_the_thread
    reasons = {each.kind for each in run.reasons - given - of_the_thread}
    is_asked_for = not reasons.isdisjoint(("clock", "parameter", "time"))
    return is_asked_for or {each.kind for each in given} == {"snapshot"}


def _is_the_next_item(run: Run, last: Run) -> bool:
    """One call is made for each of several inputs, and no person has a say in between."""
    return run.where == last.where and not (run.is_after_a_prompt or run.situation.entry.is_request)


def _replies_to_a_look(run: Run, earlier: list[Run]) -> bool:
    """It is unlike the first input, and follows a look for the pause by a choice or a prompt."""
    first = next(each for each in earlier if each.takes_input)
    is_chosen = any(each.kind in ("result", "snapshot") for each in run.conditions)
    sights = {each.reception.sight for each in earlier}
    is_unlike = bool(_keys(first.input)) and _keys(first.input) != _keys(run.input)
    if "looked at" in sights:
        return is_unlike and (is_chosen or run.is_after_a_prompt)
    return is_unlike and "printed" in sights and is_chosen and run.is_after_a_prompt


def _follows_an_edit(facts: Facts, workflow: Workflow, run: Run, update: Run) -> bool:
    """Whether the update is made to a waiting run. Another may set a thread up for its first."""
    if is_ever_resumed(facts, workflow):
        answer_keys = answer_keys_of(facts, workflow)
        is_a_decision = update.pending and _keys(update.input) & answer_keys
        return bool(is_a_decision) and _keys(run.input) <= answer_keys
    others = pausing.runs_that_may_be_of(facts, workflow)
    return bool(update.pending) or any(
        each.takes_input and each.where != run.where and _keys(each.input) != _keys(run.input)
        for each in others
        if each.workflow and pausing.stops(workflow)
    )


def _is_resumed_instead(facts: Facts, run: Run) -> bool:
    """Its function answers a pause on another way, and so drops this one on purpose."""
    others = (each for each in facts.derived(pausing.own_runs) if each.answers and each.pending)
    return any(each.situation.entry == run.situation.entry for each in others)


def _is_resumed_beside(facts: Facts, run: Run) -> bool:
    """Code that knows how to resume gives new input on purpose, as to try another case."""
    runs = facts.derived(pausing.own_runs)
    return any(pausing.goes_on(each) and each.where.origin == run.where.origin for each in runs)


def _in_a_later_call(facts: Facts, workflow: Workflow, runs: list[Run]) -> list[Restart]:
    """Of the calls on a thread that they are given, the one that looks most like the reply."""
    given = [run for run in runs if _may_be_in_use(run) and not run.situation.entry.is_script]
    answer_keys = answer_keys_of(facts, workflow)
    is_resumed = is_ever_resumed(facts, workflow)

    def is_a_reply(run: Run) -> bool:
        own = _keys(run.input)
        others = [_keys(each.input) for each in runs if each.where != run.where]
        is_unlike_a_start = any(each and not each <= own for each in others)
        state = workflow.state
        if own == {"resume"} and state and state.is_complete and not state.key("resume"):
            return True
        if not (others or is_resumed):  # Its threads are begun by code that is not seen.
            return _brings_a_decision(run, workflow)
        is_only_an_answer = own <= answer_keys or not is_resumed
        return (
            bool(own & answer_keys)
            and is_only_an_answer
            and is_unlike_a_start
            and not any(each & own & answer_keys and each - own for each in others)
        )

    reply = pausing.first(filter(is_a_reply, given))
    if reply is None and not is_resumed:
        reply = pausing.first(filter(_fills_in_a_missing_input, given))
    if reply is None and not is_resumed:
        others = pausing.runs_that_may_be_of(facts, workflow)
        if any(each.reception.sight == "looked at" for each in others):
            served = (run for run in given if _follows_a_start(run, runs))
            reply = max(served, key=lambda run: pausing.order_of(run.where), default=None)
    return [Restart(reply, workflow, False)] if reply else []


def _brings_a_decision(run: Run, graph: Workflow) -> bool:
    """The input is a client's yes or no, and nothing else that the graph reads."""
    given = run.input.entries if isinstance(run.input, Mapping) else ()
    bools = {key for key, value in given if isinstance(value, Open) and is_a_bool(value.name)}
    decisions = set(filter(is_a_flag, bools))
    read = {"messages", *(use.steps[0] for use in graph.state_uses if use.steps)}
    is_alone = graph.kind == "graph" and read.isdisjoint(_keys(run.input) - decisions)
    return run.situation.entry.is_request and bool(decisions) and is_alone


def _fills_in_a_missing_input(run: Run) -> bool:
    """A client that sends none means the run to go on, but `{}` starts it again."""
    given = options(run.input)
    is_empty = (isinstance(each, Mapping) and each[:2] == ((), None) for each in given)
    return run.situation.entry.is_request and len(given) > 1 and any(is_empty)


def _follows_a_start(run: Run, runs: list[Run]) -> bool:
    """Threads begin in some other way: with a new id, or with another form of input."""
    if not run.situation.entry.is_request:
        return False
    forms = {frozenset(_keys(each)) for each in options(run.input) if isinstance(each, Mapping)}
    others = (each for each in runs if each.situation.entry.is_request and each.where != run.where)
    return any(a.isdisjoint(b) for a, b in itertools.combinations(forms, 2)) or any(
        not _is_given(each.thread)
        or (_may_be_new(each.thread) and not _may_be_new(run.thread))
        or _keys(each.input) - _keys(run.input)
        or (_is_fixed(run.input) and not _is_fixed(each.input))
        for each in others
    )


def _is_fixed(given: Data | None) -> bool:
    return not any(open_parts(given))


def _may_be_in_use(run: Run) -> bool:
    """Its thread is given, or is made before the loop in which a socket takes its messages."""
    made = (each.made for each in made_from(run.thread) if each.made)
    is_older = any(run.situation.loops - each.loops for each in made)
    return _is_given(run.thread) or (is_older and run.situation.entry.is_request)


def _is_given(thread: Data | None) -> bool:
    """Whether an earlier call may have used it. None stands for that of an unknown config."""
    return thread is None or any(
        not isinstance(each, Open | Text) or not any(origin.made for origin in made_from(each))
        for each in options(thread)
    )


def _may_be_new(thread: Data | None) -> bool:
    return not all(map(_is_given, options(thread)))


def _keys(data: Data | None) -> set[Hashable]:
    return {key for each in options(data) if isinstance(each, Mapping) for key, _ in each.entries}


def _changed_keys(before: Data | None, after: Data | None) -> set[Hashable]:
    if not (isinstance(before, Mapping) and isinstance(after, Mapping)):
        return set()
    return {key for key, value in after.entries if _plain(before.get(key)) != _plain(value)}


def _plain(data: object) -> object:
    """Without the places where its parts are written."""
    if isinstance(data, Mapping):
        return _plain(data.entries)
    return tuple(map(_plain, data)) if isinstance(data, tuple) else data


def answer_keys_of(facts: Facts, workflow: Workflow) -> set[Hashable]:
    """Those that are read from an answer, and those of the state that take one."""
    keys: set[Hashable] = {"resume"}
    for node in workflow.nodes:
        for asking in pausing.askings_of(facts, node.pause.at) if node.pause else ():
            keys.update(use.steps[0] for use in asking.uses if use.steps)
            for returned in options(node.returns):
                update = getattr(returned, "fields", None)
                for each in options(update.get("update") if update else returned):
                    keys.update(
                        key
                        for key, value in (each.entries if isinstance(each, Mapping) else ())
                        if any(origin.kind == "answer" for origin in influences(value))
                    )
            keys.update(
                use.steps[0]
                for use in node.state_uses
                if use.steps and use.kind in ("truth", "compared") and asking.conditions
            )
    return (keys | _keys_tested_at_a_breakpoint(workflow)) - {"messages"}


def _keys_tested_at_a_breakpoint(workflow: Workflow) -> set[Hashable]:
    stops = pausing.stops(workflow)
    uses = [use for node in workflow.nodes if node.name in stops for use in node.state_uses]
    uses += [use for each in workflow.decisions if each.source in stops for use in each.state_uses]
    tested = (use.steps[0] for use in uses if use.steps and use.kind in ("truth", "compared"))
    return set(filter(is_a_verdicts_key, tested))
