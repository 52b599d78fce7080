from collections.abc import Iterator

from wflint.facts import Facts, Where
from wflint.facts.runs import Resume, Run
from wflint.facts.serving import HandedOver
from wflint.facts.values import (
    Data,
    Mapping,
    Open,
    Origin,
    influences,
    is_none,
    made_from,
    options,
)
from wflint.facts.workflows import StoreAssigned
from wflint.findings import Location, Related
from wflint.rules import Fault, Rule
from wflint.rules.queries import processes, storeless
from wflint.rules.queries.answers import is_a_verdicts_key
from wflint.rules.queries.pausing import has_breakpoints, is_pausing, may_start
from wflint.rules.queries.runs import earlier_runs, sightings_of
from wflint.rules.queries.threads import Mismatch, in_words, mismatches, on_another_store
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import workflow_of

_NO_STORE = "the graph has no checkpointer, so there is no pause to resume"
_NEW_THREAD = "the thread id is new here, so it has no pause to resume"


def check(facts: Facts) -> Iterator[Fault]:
    unreached = [each for each in facts.derived(storeless.resumes) if _starts_instead(facts, each)]
    idle = {(e.at, run.situation.entry) for run in unreached for e in run.commands}
    for resume in facts.of(Resume):
        is_sent = (resume.where.at, resume.situation.entry) not in idle
        if is_sent and resume.is_alone and resume.framework == "langgraph":
            yield from _without_an_answer(facts, resume)
        yield from _on_a_servers_new_thread(resume)
    yield from _without_a_store(facts)
    yield from _served_without_a_store(facts)
    out_of_reach = set()
    for run in facts.derived(storeless.resumes):
        yield from _of_an_unknown_graph(facts, run)
        for fault in () if run in unreached else _out_of_reach(facts, run):
            out_of_reach.add(run.where.at)
            yield fault
    yield from (
        _on_another_thread(e) for e in mismatches(facts) if e.resume.where.at not in out_of_reach
    )
    for run, own, other in on_another_store(facts):
        message = "the run is started on one checkpointer and resumed on another"
        related = Related(own.at, "gets no run"), Related(other.at, "holds the pause")
        if run.where.at not in out_of_reach:
            yield Fault(message, run.where, related=related, culprit="store")


def _starts_instead(facts: Facts, run: Run) -> bool:
    """The code resumes only if it finds a pause, so on a thread that it has just made it starts."""
    if not (run.pending and any(_is_made_for(born, run) for born in made_from(run.thread))):
        return False
    return any(
        each.takes_input and may_start(each) and each.thread == run.thread
        for each in facts.of(Run)
        if each.where.callers == run.where.callers and each.situation.entry == run.situation.entry
    )


def _without_an_answer(facts: Facts, resume: Resume) -> Iterator[Fault]:
    if any(map(_is_an_empty_dict, options(resume.value))) and _may_pass_a_breakpoint(facts, resume):
        return
    if is_none(resume.value) or _is_an_empty_dict(resume.value):
        message = "an empty resume value is no answer, so the pause is not resumed"
        yield Fault(message, resume.where, "counts as no resume value", culprit="value")
    elif any(map(_is_an_empty_dict, options(resume.value))) and not resume.is_true:
        message = "the resume value may be `{}`, which is no answer, so the pause is not resumed"
        yield Fault(message, resume.where, "may be empty", culprit="value", is_guess=True)


def _on_a_servers_new_thread(resume: Resume) -> Iterator[Fault]:
    if resume.situation.entry.is_test:  # It may be checking that the server refuses this.
        return
    if is_none(resume.unused_thread):
        message = "a run without a thread starts from nothing, so it has no pause to resume"
        yield Fault(message, resume.where, "is sent without a thread", culprit="thread")
    for born in made_from(resume.unused_thread):
        if _is_made_for(born, resume):
            yield _fault(_NEW_THREAD, resume.where, born.at, "differs each time")


def _may_pass_a_breakpoint(facts: Facts, resume: Resume) -> bool:
    """A breakpoint needs no answer."""
    for run in facts.of(Run):
        commands = (each.at for each in run.commands)
        workflow = workflow_of(facts, run.workflow) if resume.where.at in commands else None
        if workflow and has_breakpoints(facts, workflow):
            return True
    return False


def _is_an_empty_dict(value: Data) -> bool:
    return isinstance(value, Mapping) and not (value.entries or value.others)


def _without_a_store(facts: Facts) -> Iterator[Fault]:
    for run, workflow, is_resumed in facts.derived(storeless.storeless):
        fault = _fault(_NO_STORE, run.where, workflow.at, "made without one")
        if is_resumed == "surely":
            yield fault
        elif (
            is_resumed == "likely"
            and (at_hand := run.store.passed_over)
            and not run.situation.entry.is_test
        ):
            yield fault._replace(
                message="one of the graphs that this may resume has no checkpointer",
                related=(*fault.related, Related(at_hand, "is at hand there")),
                is_guess=True,
            )


def _served_without_a_store(facts: Facts) -> Iterator[Fault]:
    handed = [each for each in facts.of(HandedOver) if each.is_a_server]
    kept = {each.where for each in handed if not each.store.is_absent}
    for where, reference, _, server, _ in handed:
        workflow = workflow_of(facts, reference)
        if where in kept or storeless.may_get_a_store(facts, reference):
            continue
        if workflow and is_pausing(workflow) and not workflow.is_in_a_test:
            name = server.rpartition(".")[2]
            message = f"the graph has no checkpointer, so {name} has no pause to resume"
            yield _fault(message, where, reference.at, "made without one")


def _of_an_unknown_graph(facts: Facts, run: Run) -> Iterator[Fault]:
    is_known = any(each.workflow for each in sightings_of(facts, run))
    if is_known or facts.of(StoreAssigned) or run.situation.entry.is_test:
        return
    if graph := facts.derived(storeless.pausing_workflow_if_none_has_a_store):
        message = "no graph of the project has a checkpointer, so there is no pause to resume"
        yield _fault(message, run.where, graph.where.at, "made without one")._replace(is_guess=True)


def _on_another_thread(mismatch: Mismatch) -> Fault:
    resume, start, is_certain = mismatch
    verb = "is" if is_certain else "seems to be"
    message = (
        f"the run {verb} started on the thread {in_words(start.thread)} and resumed on "
        f"{in_words(resume.thread)}, which has no pause"
    )
    return _fault(message, resume.where, start.where.at, "starts the run")._replace(
        is_guess=not is_certain,
        help="make the thread id in one place, for the start and the resume",
    )


def _out_of_reach(facts: Facts, run: Run) -> Iterator[Fault]:
    if run.may_follow_an_unseen_run:
        return
    # A script or a test that looks before it resumes is only making the first of its calls.
    is_first = run.situation.entry.is_script or run.situation.entry.is_test
    earlier = [each for each in earlier_runs(facts, run) if is_first or each.verb != "read"]
    store = run.store.origin
    filling = (each for each in earlier if not _only_edits(each))
    is_unused = not any(
        _is_one(each.store.origin, store) or each.store.kind == "unknown" for each in filling
    )
    if store and is_unused and _is_made_for(store, run) and not _may_only_start(run):
        message = "the in-memory checkpointer is new here, so it holds no pause to resume"
        yield _fault(message, run.where, store.at, "starts empty")
    elif store and is_unused and processes.is_made_for_a_command(facts, store, run):
        message = "each command starts with an empty in-memory checkpointer, which holds no pause"
        yield _fault(message, run.where, store.at, "starts empty")
    elif store and processes.is_imported_empty(facts, run):
        message = "this script imports a new in-memory checkpointer, which holds no pause to resume"
        yield _fault(message, run.where, store.at, "starts empty")._replace(is_guess=True)
    elif not run.is_config_shown:
        for born in sorted(made_from(run.thread), key=lambda each: each.number):
            # A run whose thread is not known may be on this one, if it can have been given it.
            is_used = any(
                any(_is_one(born, other) for other in influences(each.config)) for each in earlier
            )
            if _is_made_for(born, run) and not is_used:
                yield _fault(_NEW_THREAD, run.where, born.at, "differs each time")


def _only_edits(run: Run) -> bool:
    """A request writes a decision for a pause that it takes to be there. No node is named."""
    if not (run.method.endswith("update_state") and isinstance(run.input, Mapping)):
        return False
    is_plain = not (run.options.entries or run.options.others or run.input.others)
    is_a_decision = any(is_a_verdicts_key(key) for key, _ in run.input.entries)
    return run.situation.entry.is_request and is_plain and is_a_decision


def _may_only_start(run: Run) -> bool:
    """It resumes only for want of an input that is not known, and no client steers it."""
    is_open = any(isinstance(each, Open) for each in options(run.input))
    return is_open and not run.situation.entry.is_request


def _is_one(one: Origin | None, other: Origin | None) -> bool:
    return one is not None and other is not None and one.number == other.number


def _is_made_for(born: Origin, run: Run | Resume) -> bool:
    """Made on the way to this very resume, and kept for no later call."""
    made, used = born.made, run.situation
    return (
        made is not None
        and made.entry == used.entry
        and used.loops <= made.loops  # Else an earlier round may have paused.
        and made.branches <= used.branches
    )


def _fault(message: str, where: Where, at: Location, label: str) -> Fault:
    return Fault(message, where, related=(Related(at, label),), culprit=label)


RULE = Rule(
    code="AWF505",
    name="dead-resume",
    what="""
        A resume cannot reach its pause.

        Its value is `None`, or `{}` in a graph without breakpoints; its thread id or in-memory
        checkpointer has only just been made; either is not the one that the run was started with;
        or the graph has no checkpointer, and the project or an installed server such as AG-UI's
        resumes it.

        It is a warning if the value is `{}` only in some cases, if only one of several graphs lacks
        a checkpointer that is at hand, if the two ids differ only in a text that the client is not
        seen to get, or if a script resumes on an in-memory checkpointer that it has only imported.
    """,
    why="""
        The answer is dropped or the call raises, and the paused run waits for ever. `False`, `0`,
        `""` and `[]` are accepted as answers.
    """,
    example="""
        import uuid

        from langgraph.types import Command


        def start(graph):
            thread_id = str(uuid.uuid4())
            graph.invoke({}, {"configurable": {"thread_id": thread_id}})
            return thread_id


        def answer(graph, thread_id, text):
            config = {"configurable": {"thread_id": str(uuid.uuid4())}}
            return graph.invoke(Command(resume=text), config)
    """,
    instead="""
        import uuid

        from langgraph.types import Command


        def start(graph):
            thread_id = str(uuid.uuid4())
            graph.invoke({}, {"configurable": {"thread_id": thread_id}})
            return thread_id


        def answer(graph, thread_id, text):
            config = {"configurable": {"thread_id": thread_id}}
            return graph.invoke(Command(resume=text), config)
    """,
    help="resume with a value, on the thread and checkpointer that hold the pause",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
