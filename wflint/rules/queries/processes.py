"""Which runs share a process, and so can share a store in memory."""

from wflint.facts import Facts
from wflint.facts.runs import Run
from wflint.facts.serving import Workers
from wflint.facts.values import Entry, Origin, made_from
from wflint.facts.workflows import Workflow
from wflint.rules.queries.pausing import goes_on, may_start, runs_that_may_be_of
from wflint.rules.queries.runs import earlier_on_its_thread
from wflint.rules.queries.workflows import workflow_of


def workers_of(facts: Facts, run: Run) -> Workers | None:
    """Those among which the answer to a pause of this run may go astray."""
    workers = workers_serving(facts, run.situation.entry) if run.workflow else None
    return workers if workers and not _is_answered_in_its_request(facts, run) else None


def _is_answered_in_its_request(facts: Facts, run: Run) -> bool:
    """As on a socket: the thread is made for it, and no other request resumes any."""
    entry, workflow = run.situation.entry, workflow_of(facts, run.workflow)
    if not (workflow and any(e.made and e.made.entry == entry for e in made_from(run.thread))):
        return False
    resumes = [each for each in runs_that_may_be_of(facts, workflow) if goes_on(each)]
    return bool(resumes) and all(
        any(start.takes_input and may_start(start) for start in earlier_on_its_thread(facts, each))
        and any(origin.made for origin in made_from(each.thread))
        for each in resumes
    )


def workers_serving(facts: Facts, handler: Entry) -> Workers | None:
    """A handler belongs to the application whose folder it is in. A page has its own server."""
    if handler.host == "streamlit":
        return None
    for workers in facts.of(Workers):
        if handler.at.path.is_relative_to((workers.application or workers.where.at.path).parent):
            return workers
    return None


def crosses_a_queue(facts: Facts, workflow: Workflow) -> bool:
    """Its runs are started in a server and resumed in a worker, or the other way round."""
    runs = [each for each in runs_that_may_be_of(facts, workflow) if each.takes_input]
    starts = [each.situation.entry for each in runs if may_start(each)]
    resumes = [each.situation.entry for each in runs if goes_on(each)]
    return bool(starts and resumes) and any(
        all(each.is_request for each in served) and all(each.is_queued for each in queued)
        for served, queued in ((starts, resumes), (resumes, starts))
    )


def is_made_for_a_command(facts: Facts, store: Origin, run: Run) -> bool:
    """Made on import, in a process in which nothing but this command runs the graph."""
    used = run.situation
    if not (store.made and store.made.entry.is_script and used.entry.is_command):
        return False
    others = (each for each in facts.of(Run) if each.workflow in (None, run.workflow))
    entries = (each.situation.entry for each in others)
    is_run_before = any(each == store.made.entry or each.is_before_commands for each in entries)
    return not (is_run_before or used.loops or may_start(run))


def is_imported_empty(facts: Facts, run: Run) -> bool:
    """Runs that other scripts make are in other processes."""
    used = run.situation
    if not run.imported_files or used.entry.is_test or used.entry.is_notebook:
        return False
    entries = (each.situation.entry for each in facts.of(Run) if each.where.at != run.where.at)
    is_run_before = any(
        each.at.path in run.imported_files
        and (each.kind == "module" or each.at.path == used.entry.at.path)
        for each in entries
    )
    return not (is_run_before or used.loops or may_start(run) or run.is_after_a_request)
