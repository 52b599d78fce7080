"""Finds a handler's run that can pause, though no client can learn of that.

A client may know by itself that a run or a refusal brings a pause, or read it from the state. So
this takes only a pause that a model decides on, and one after which a handler calls the run done.
"""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from wflint.facts import Facts
from wflint.facts.runs import Run
from wflint.facts.schedule import Schedule
from wflint.facts.values import FOR_EACH, Constant, Data, Mapping, Open, Use, options
from wflint.facts.workflows import Node, Workflow
from wflint.rules.queries import pausing
from wflint.rules.queries.answers import is_a_bool, is_refusal, uses_of
from wflint.rules.queries.effects import effects_of
from wflint.rules.queries.free_text import is_free_text
from wflint.rules.queries.runs import earlier_runs
from wflint.rules.queries.serving import is_handed_over, may_be_served
from wflint.rules.queries.workflows import schedule_of

_FINISHED = re.compile(r"completed?|done|finished")
_FAILED = re.compile(r"error|failed")
_TEXTS = frozenset({"content", "text"})
_TO_THE_MESSAGES = frozenset({"()", "[]", "items", "messages", "values"})
_KINDS = frozenset({"__class__", "role", "type"})
_HAND_IT_ON = ("passed", "returned", "shown", "spread", "stored")


class UnseenPause(NamedTuple):
    run: Run
    status: str = ""
    """The handler's word for the end. Empty if it is a model that may call for the pause."""


def taken_for_the_end(facts: Facts, workflow: Workflow, runs: list[Run]) -> UnseenPause | None:
    """The first of the runs whose handler takes a pause for the end."""
    found = _unseen_pauses(facts, workflow, runs)
    live = [each for each in found if not pausing.may_be_switched_off(facts, each.run, workflow)]
    first = pausing.first(each.run for each in live)
    return next((each for each in live if each.run is first), None)


def nodes_after_an_effect(facts: Facts, graph: Workflow) -> set[str]:
    """If one of these asks, the node before it may have sent the question out."""
    schedule = schedule_of(facts, graph)
    acting = (each.name for each in graph.nodes if effects_of(each.actions))
    return {name for each in acting for name in schedule.following(each)}


def _unseen_pauses(facts: Facts, workflow: Workflow, runs: list[Run]) -> Iterator[UnseenPause]:
    if may_be_served(facts, workflow) or is_handed_over(facts, workflow):
        return
    askings = pausing.askings_of(facts, workflow.pause.at) if workflow.pause else ()
    if any(each.leaves_a_record for each in askings):
        return
    others = pausing.runs_that_may_be_of(facts, workflow)
    # The result of a loop's last round is not followed into the next.
    seen = {each.where for each in others if each.reception.sight != "ignored"}
    for run in (
        each for each in runs if each.situation.entry.is_request and each.where not in seen
    ):
        reads = [each for each in others if each.verb == "read" and _may_follow(facts, each, run)]
        if any(each.reception.sight != "ignored" for each in reads) or _is_run_again(run, others):
            continue
        if _is_up_to_a_model(facts, workflow, run) and _gives_only_texts(run, reads):
            yield UnseenPause(run)
        elif (
            (status := _status_of_the_end(run))
            and any(each.reception.sight == "looked at" for each in others)
            and all(each.situation.entry == run.situation.entry for each in reads)
            and {each.where.at for each in others if pausing.goes_on(each)} == {run.where.at}
            and _can_ask_again(facts, workflow, run)
        ):
            yield UnseenPause(run, status)


def _may_follow(facts: Facts, read: Run, run: Run) -> bool:
    """Whether a read of the state may show this run's pause.

    A check on the way to a resume does not, nor does a look at what another run has just done.
    """
    if run.situation.entry.host == "streamlit":  # The whole page is run again.
        return True
    if read.situation.entry == run.situation.entry:
        is_a_check = read.number in run.earlier and not pausing.may_start(run)
        return not is_a_check or bool(read.situation.loops & run.situation.loops)
    earlier = (each for each in earlier_runs(facts, read) if each.takes_input)
    return not any(each.situation.branches <= read.situation.branches for each in earlier)


def _is_run_again(run: Run, others: list[Run]) -> bool:
    """Its handler runs the workflow again, and may see the pause then.

    On a Streamlit page only a resume counts, since the next run is most often for new input.
    """
    entry = run.situation.entry
    own = (each for each in others if each.situation.entry == entry and run.number in each.earlier)
    return any(
        pausing.goes_on(each) and each.situation.branches >= run.situation.branches
        if entry.host == "streamlit"
        else each.takes_input
        for each in own
    )


def _gives_only_texts(run: Run, reads: list[Run]) -> bool:
    """A paused agent has said nothing yet. Only its calls of tools, or that silence, would tell."""
    uses = [use for each in (run, *reads) for use in each.result if use.steps is not None]
    texts = [use for use in uses if _TEXTS.intersection(use.steps or ())]
    others = [use for use in uses if use not in texts and FOR_EACH not in (use.steps or ())]
    return (
        bool(texts) and not any(map(_tests_for_silence, texts)) and not any(map(_may_tell, others))
    )


def _tests_for_silence(use: Use) -> bool:
    steps = use.steps or ()
    has_a_fallback = use.kind == "read" and use.detail is None and steps[-1] in _TEXTS
    is_a_test = use.kind in ("counted", "truth") or use.constants == ("",)
    return -1 in steps and (is_a_test or has_a_fallback)


def _may_tell(use: Use) -> bool:
    """To go through the messages, or to test whose they are, tells nothing of a pause."""
    names = {step for step in use.steps or () if isinstance(step, str)}
    if use.kind == "counted":
        return "messages" not in names
    is_plain = names <= _TO_THE_MESSAGES or not names.isdisjoint(_KINDS)
    is_a_test = use.kind in ("compared", "truth") and not is_plain
    return is_a_test or use.kind in _HAND_IT_ON or "tool_calls" in names


def _is_up_to_a_model(facts: Facts, workflow: Workflow, run: Run) -> bool:
    """Every pause stands in the loop in which a model calls tools until it is done."""
    if any(each.verb == "update" for each in earlier_runs(facts, run)):
        return False  # The update may take the calls back.
    if workflow.kind == "agent":
        asks = any(each.pause and not each.ends_the_run for each in workflow.tools)
        return asks or "tools" in pausing.stops(workflow) or bool(workflow.gates)
    schedule = schedule_of(facts, workflow)
    waiting = {*pausing.stops(workflow), *(each.name for each in workflow.nodes if each.pause)}
    for tools in (each.name for each in workflow.nodes if _runs_tools(each)):
        models = schedule.following(tools, by_fixed_edges=True)
        called = {name for each in models for name in schedule.following(each)}
        is_a_review = all(tools in schedule.following(each) for each in waiting - {tools})
        is_refused = waiting != {tools} and any(map(is_refusal, run.answers))
        if waiting <= called and is_a_review and not is_refused:
            return True
    return False


def _runs_tools(node: Node) -> bool:
    steps = (use.steps or () for use in node.state_uses)
    return node.kind == "tools" or any(each[-2:] == ("tool_calls", "[]") for each in steps)


def _status_of_the_end(run: Run) -> str:
    """The word by which its handler says that the run is over, whatever has come of it."""
    statuses = [each for body in run.responses for each in options(body.get("status")) or [None]]
    words = [str(each.value) if isinstance(each, Constant) else "" for each in statuses]
    words = [each for each in words if not _FAILED.fullmatch(each.lower())]
    is_final = words and all(_FINISHED.fullmatch(each.lower()) for each in words)
    values = (value for body in run.responses for _, value in body.entries)
    may_tell = any(_is_worked_out(each) for each in values) or (run.verb != "run" and run.result)
    return words[0] if is_final and not may_tell else ""


def _is_worked_out(value: Data) -> bool:
    """A flag or a word that the handler picks may tell the client what comes next."""
    is_a_flag = isinstance(value, Open) and is_a_bool(value.name) and not value.part_of
    return is_a_flag or sum(isinstance(each, Constant) for each in options(value)) > 1


def _can_ask_again(facts: Facts, graph: Workflow, run: Run) -> bool:
    """After some answer that this call sends, the run can come to a node that always asks."""
    if graph.kind != "graph" or not graph.is_complete:
        return False
    askings = {
        node.name: list(pausing.askings_of(facts, node.pause.at))
        for node in graph.nodes
        if node.pause and node.kind == "function"
    }
    sure = {
        name
        for name, own in askings.items()
        if not any(each.conditions or each.situation.branches or each.is_inner for each in own)
    }
    sure -= nodes_after_an_effect(facts, graph)
    schedule = schedule_of(facts, graph)
    for name, own in askings.items():
        nearest = {use.at for each in own for use in each.uses}
        nearest.update(use.at for e in graph.decisions if e.source == name for use in e.state_uses)
        uses = [use for each in own for use in uses_of(facts, each) if use.at in nearest]
        is_free = any(_takes_every_way(facts, each, uses) for each in run.answers)
        following = schedule.following(name, by_fixed_edges=not is_free)
        if sure.intersection(_open_ways(schedule, name, following)):
            return True
    return False


def _open_ways(schedule: Schedule, start: str, names: list[str]) -> list[str]:
    """The nodes that follow, past routers only if those go by nothing that records this round."""
    marks = {
        write.key
        for node in schedule.graph.nodes
        for update in node.updates
        for write in update.writes
        if not write.is_handed_back and (node.name == start or _reads(node, write.key))
    }
    for name in names:
        routers = [each for each in schedule.graph.decisions if each.source == name]
        keys = {use.steps[0] for each in routers for use in each.state_uses if use.steps}
        is_open = all(each.router_at for each in routers) and keys.isdisjoint(marks)
        following = schedule.following(name, by_fixed_edges=not is_open)
        names += [each for each in following if each not in names]
    return names


def _reads(node: Node, key: str) -> bool:
    return any(use.steps == (key,) for use in node.state_uses)


def _takes_every_way(facts: Facts, answer: Data, uses: list[Use]) -> bool:
    """Each part that is tested can be all that it is compared with, and something else too."""
    compared: dict[Data | None, set[Hashable]] = {}
    for use in (each for each in uses if each.kind in ("compared", "truth")):
        key = next(iter(use.steps or ()), None)
        part = answer.get(key) if isinstance(answer, Mapping) and key else answer
        compared.setdefault(part, set()).update(use.constants)
    if not compared or any(each.kind in ("limited", "matched") for each in uses):
        return False
    return all(_can_be_any(facts, part, words) for part, words in compared.items())


def _can_be_any(facts: Facts, part: Data | None, words: set[Hashable]) -> bool:
    if isinstance(part, Open):
        return words < {True, False} if is_a_bool(part.name) else is_free_text(facts, part)
    sent = {each.value for each in options(part) if isinstance(each, Constant)}
    return len(sent) > 1 and words < sent and bool(words or not all(sent))
