"""Finds a run that goes on with no answer, where the pause needs one."""

from typing import Literal

from wflint.facts import Facts
from wflint.facts.actions import Asking
from wflint.facts.runs import Run
from wflint.facts.values import Data, Mapping, Record, is_none, options
from wflint.facts.workflows import Workflow
from wflint.rules.queries import pausing
from wflint.rules.queries.answers import is_a_verdicts_key
from wflint.rules.queries.replies import answer_keys_of
from wflint.rules.queries.runs import earlier_on_its_thread
from wflint.rules.queries.serving import may_be_served


def lacks_an_answer(
    facts: Facts, run: Run, workflow: Workflow
) -> Literal["surely", "likely"] | None:
    given = options(run.input)
    if not (workflow.pause and any(map(_is_no_answer, given))) or run.answers:
        return None
    is_a_replay = _may_name_a_checkpoint(facts, run, workflow) or run.is_after_a_failure
    if is_a_replay or pausing.has_breakpoints(facts, workflow) or facts.derived(_has_raised_pauses):
        return None
    earlier = earlier_on_its_thread(facts, run)
    giving = (each for each in reversed(earlier) if each.takes_input and not is_none(each.input))
    started = next(giving, None)
    updates = [each for each in earlier if each.verb == "update"]
    is_certain = pausing.always_pauses(facts, workflow)
    if updates or not any(map(is_none, given)):
        # A new value may take the run past its pause, or make the node skip it.
        is_in_vain = is_certain or _has_no_way_past(facts, workflow)
        if not is_in_vain or any(each.options.get("as_node") for each in updates):
            return None
    elif started and (started.guards - run.guards or _is_tried_again(started, run)):
        return None  # It may have crashed.
    elif not (started or run.pending == "pause") and _is_answered_elsewhere(facts, workflow):
        return None  # It may be there to go on after a crash.
    answers = sum(bool(each.answers) for each in earlier)
    may_be_over = answers and answers >= pausing.certain_pauses(facts, workflow)
    if (may_be_over and not run.pending) or _is_answered_next(facts, run):
        return None
    may_be_meant = _may_only_ask_again(facts, workflow, updates) and not started
    if may_be_meant and run.reception.sight == "looked at":
        return None
    is_paused = run.pending == "pause" or (is_certain and (started or updates))
    return "surely" if is_paused and not may_be_meant else "likely"


def _may_only_ask_again(facts: Facts, workflow: Workflow, updates: list[Run]) -> bool:
    """As for a client that has lost the question, or after an edit. Other code sends the answer."""
    written = [each for update in updates for each in options(update.input)]
    answer_keys = answer_keys_of(facts, workflow)
    is_an_edit = all(
        isinstance(each, Mapping)
        and not each.others
        and not any(key in answer_keys or is_a_verdicts_key(key) for key, _ in each.entries)
        for each in written
    )
    return is_an_edit and pausing.is_answered(facts, workflow)


def _may_name_a_checkpoint(facts: Facts, run: Run, workflow: Workflow) -> bool:
    """A service that never answers is not taken to keep such configs for its requests."""
    unknown = run.config.others
    if unknown is None or run.config.get("checkpoint_id"):
        return run.config.get("checkpoint_id") is not None
    is_a_snapshots = any(each.kind == "snapshot" for each in unknown.influences)
    is_served = run.situation.entry.is_request
    return is_a_snapshots or not is_served or pausing.is_answered(facts, workflow)


def _is_tried_again(started: Run, run: Run) -> bool:
    """One call in a loop takes its own failure, and does not look for a pause."""
    is_blind = not run.pending and run.reception.sight != "looked at"
    return started.where.at == run.where.at and bool(run.guards) and is_blind


def _is_answered_elsewhere(facts: Facts, workflow: Workflow) -> bool:
    """With a resume value, or with a value in the state that makes the node skip its pause."""
    runs = pausing.runs_that_may_be_of(facts, workflow)
    is_started_here = any(run.takes_input and pausing.may_start(run) for run in runs)
    alike = (each for each in facts.of(Workflow) if pausing.ask_alike(each, workflow))
    if not is_started_here and any(may_be_served(facts, each) for each in alike):
        return True  # Its threads are the platform's, whose clients answer them.
    is_updated = any(run.verb == "update" for run in runs)
    return pausing.is_answered(facts, workflow) or (
        is_updated and not _has_no_way_past(facts, workflow)
    )


def _has_no_way_past(facts: Facts, workflow: Workflow) -> bool:
    """Nothing ever answers it, and no node that pauses tests its state first."""
    pauses = (node.pause for node in workflow.nodes if node.pause)
    askings = (each for pause in pauses for each in pausing.askings_of(facts, pause.at))
    return not pausing.is_answered(facts, workflow) and not any(each.conditions for each in askings)


def _is_answered_next(facts: Facts, run: Run) -> bool:
    """Then it only brings the run to its pause."""
    later = (each for each in facts.derived(pausing.own_runs) if each.answers)
    return any(run in earlier_on_its_thread(facts, each) for each in later)


def _is_no_answer(given: Data) -> bool:
    is_an_update = isinstance(given, Record) and [key for key, _ in given.fields.entries] == [
        "update"
    ]
    return is_none(given) or is_an_update


def _has_raised_pauses(facts: Facts) -> bool:
    """A `NodeInterrupt` takes no answer, and is rightly resumed with None."""
    own = (each for each in facts.of(Asking) if each.framework == "langgraph")
    return any(each.answer is None and not each.is_inner for each in own)
