"""Finds a resume on a thread or a store that is not the one on which the run was started."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.runs import Run, ThreadReadBack
from wflint.facts.serving import HandedOver
from wflint.facts.values import Constant, Data, Open, Origin, Text, made_from
from wflint.facts.workflows import Store, StoreAssigned
from wflint.findings import Location
from wflint.rules.queries import pausing
from wflint.rules.queries.runs import earlier_runs, sightings_of
from wflint.rules.queries.workflows import workflow_of


class Mismatch(NamedTuple):
    resume: Run
    start: Run
    is_certain: bool


def mismatches(facts: Facts) -> Iterator[Mismatch]:
    by_workflow: defaultdict[Location | None, list[Run]] = defaultdict(list)
    for run in facts.derived(pausing.own_runs):
        if run.verb != "read":
            by_workflow[run.workflow.at if run.workflow else None].append(run)
    unknown = by_workflow.pop(None, [])
    for runs in by_workflow.values():
        if pausing.is_pausing(workflow_of(facts, runs[0].workflow)):
            yield from _in_a_script(facts, runs)
            yield from _between_requests(facts, [*runs, *unknown])


def on_another_store(facts: Facts) -> Iterator[tuple[Run, Origin, Origin]]:
    """A resume on an in-memory store that gets no run, that store, and one that gets no resume."""
    runs = [each for each in facts.derived(pausing.own_runs) if each.verb != "read"]
    may_be_run_unseen = bool(facts.of(HandedOver)) or not all(map(_is_known, runs))
    if may_be_run_unseen or facts.of(StoreAssigned):
        return
    starts = [
        (run, run.store.origin) for run in runs if run.store.origin and not _only_resumes(run)
    ]
    filled = {run.store for run, _ in starts}
    resumed = {run.store for run in runs if pausing.goes_on(run)}
    stranded = [each for each in starts if not _may_be_among(each[0].store, resumed)]
    for run in filter(_only_resumes, runs):
        stores = [each.store for each in sightings_of(facts, run)]
        is_empty = all(
            e.kind == "memory" and e.origin and not _may_be_among(e, filled) for e in stores
        )
        if is_empty and run.store.origin and run.store.lifetime == "process":
            others = (store for start, store in stranded if _is_answered_by(facts, start, run))
            if other := min(others, key=lambda each: each.at, default=None):
                yield run, run.store.origin, other


def _may_be_among(store: Store, others: Iterable[Store]) -> bool:
    """One line makes another store for each module that calls it."""
    alike = (e for e in others if e.origin and store.origin and e.origin.at == store.origin.at)
    return any(e.made_by == store.made_by or None in (e.made_by, store.made_by) for e in alike)


def _is_known(run: Run) -> bool:
    return run.workflow is not None and (run.store.is_absent or run.store.origin is not None)


def _is_answered_by(facts: Facts, start: Run, resume: Run) -> bool:
    """Both serve requests, with graphs that pause in the same place."""
    one, other = workflow_of(facts, start.workflow), workflow_of(facts, resume.workflow)
    if not (one and other and one.pause and other.pause):
        return False
    are_requests = start.situation.entry.is_request and resume.situation.entry.is_request
    return are_requests and one.pause.at == other.pause.at


def _in_a_script(facts: Facts, runs: list[Run]) -> Iterator[Mismatch]:
    """A store that is made here holds only the threads that were run here."""
    for run in runs:
        made = run.store.origin and run.store.origin.made
        entry = run.situation.entry
        is_imported = bool(
            made and made.entry != entry and made.entry.is_script and entry.is_script
        )
        if not (_only_resumes(run) and made and (made.entry == entry or is_imported)):
            continue
        earlier = [each for each in earlier_runs(facts, run) if each.verb != "read"]
        # A notebook's cells may be run in any order, and a loop's later call comes round first.
        is_in_any_order = entry.is_notebook or run.situation.loops or is_imported
        others = [*earlier, *(runs if is_in_any_order else ())]
        starts = [each for each in others if not _only_resumes(each)]
        own = [each for each in earlier if each in starts and each.store.origin == run.store.origin]
        if own and all(_differ(run.thread, each.thread) for each in starts):
            yield Mismatch(run, own[-1], is_certain=True)


def _between_requests(facts: Facts, runs: list[Run]) -> Iterator[Mismatch]:
    starts = [run for run in runs if not _only_resumes(run)]
    resumes = [run for run in runs if pausing.goes_on(run)]
    resume = pausing.first(run for run in resumes if run.situation.entry.is_request)
    if resume is None or not all(run.workflow for run in resumes):
        return
    for start in sorted(starts, key=lambda run: pausing.order_of(run.where)):
        # One of several ways to start may be for runs that nobody is to answer.
        is_alone = all(each.where.at == start.where.at for each in starts)
        is_to_be_answered = is_alone or start.reception.sight == "looked at"
        if not (start.workflow and start.situation.entry.is_request and is_to_be_answered):
            continue
        if all(
            _differ(each.thread, start.thread) or _is_kept_from(facts, each, start)
            for each in resumes
        ):
            is_certain = is_alone and all(_differ(each.thread, start.thread) for each in resumes)
            yield Mismatch(resume, start, is_certain)
            return


def _only_resumes(run: Run) -> bool:
    return run.takes_input and not pausing.may_start(run)


def _is_kept_from(facts: Facts, resume: Run, start: Run) -> bool:
    """One takes the client's id as it is, and the other adds a text that the client never sees."""
    if _is_from_the_client(resume):
        may_be_seen = start.is_thread_let_out or facts.of(ThreadReadBack)
        return _has_fixed_text(start.thread) and not may_be_seen
    part_of = start.thread.part_of if isinstance(start.thread, Open) else None
    is_bare = _is_from_the_client(start) or (part_of is not None and part_of.made is not None)
    return is_bare and _has_fixed_text(resume.thread)


def _is_from_the_client(run: Run) -> bool:
    thread = run.thread
    part_of = thread.part_of if isinstance(thread, Open) else None
    return run.situation.entry.is_request and part_of is not None and part_of.kind == "parameter"


def _has_fixed_text(thread: Data | None) -> bool:
    parts = thread.parts if isinstance(thread, Text) else ()
    return any(isinstance(each, Constant) for each in parts) and bool(made_from(thread))


def _differ(one: Data | None, other: Data | None) -> bool:
    """Whether two ids cannot be the same. LangGraph makes text of a number."""
    if isinstance(one, Constant) and isinstance(other, Constant):
        return str(one.value) != str(other.value)
    (head, tail), (other_head, other_tail) = _ends(one), _ends(other)
    heads_fit = head.startswith(other_head) or other_head.startswith(head)
    return not (heads_fit and (tail.endswith(other_tail) or other_tail.endswith(tail)))


def _ends(thread: Data | None) -> tuple[str, str]:
    """The texts that an id is known to start and end with."""
    parts = thread.parts if isinstance(thread, Text) else (thread,)
    head, tail = (
        str(each.value) if isinstance(each, Constant) else "" for each in (parts[0], parts[-1])
    )
    return head, tail


def in_words(thread: Data | None) -> str:
    parts = thread.parts if isinstance(thread, Text) else (thread,)
    return quoted("".join(str(e.value) if isinstance(e, Constant) else "<id>" for e in parts))
