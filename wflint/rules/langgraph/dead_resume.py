from collections.abc import Iterator

from wflint.facts import Facts, Where
from wflint.facts.runs import Resume, Run
from wflint.facts.serving import Served
from wflint.facts.values import Mapping, Origin, influences, is_none, made_from, options
from wflint.facts.workflows import StoreAssigned, Workflow
from wflint.findings import Location, Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.runs import earlier_runs, outermost_runs, sightings_of
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import outermost_workflows, workflow_of

_NO_STORE = "the graph has no checkpointer, so there is no pause to resume"


def check(facts: Facts) -> Iterator[Fault]:
    for resume in facts.of(Resume):
        value = resume.value
        is_empty = is_none(value) or (isinstance(value, Mapping) and value[:2] == ((), None))
        if is_empty and resume.is_alone and resume.framework == "langgraph":
            message = "an empty resume value is no answer, so the pause is not resumed"
            yield Fault(message, resume.where, "counts as no resume value", culprit="value")
    for run in facts.derived(outermost_runs):
        if run.takes_input and (run.answers or any(map(is_none, options(run.input)))):
            yield from _without_a_store(facts, run)
            yield from _out_of_reach(facts, run)


def _without_a_store(facts: Facts, run: Run) -> Iterator[Fault]:
    given_later = {each.workflow and each.workflow.at for each in facts.of(StoreAssigned)}
    if None in given_later:
        return
    others = [each for each in sightings_of(facts, run) if each.workflow]
    if run.workflow and run.store.is_absent and run.workflow.at not in given_later:
        # One way of making the graph may be meant for runs that never come here.
        same = (
            each for each in others if each.where == run.where or not each.situation.entry.is_test
        )
        is_ever_kept = any(
            each.store.kind != "unknown" or each.where == run.where
            for each in same
            if not each.store.is_absent and _may_stand_in(facts, each, run)
        )
        if not is_ever_kept and (run.answers or run.thread is not None):
            yield _fault(_NO_STORE, run.where, run.workflow.at, "made without one")
    elif not others and not given_later:
        graph = facts.derived(_pausing_graph_if_none_has_a_store)
        if graph and not run.situation.entry.is_test:
            message = "no graph of the project has a checkpointer, so there is no pause to resume"
            yield _fault(message, run.where, graph.where.at, "made without one")._replace(
                is_guess=True
            )


def _may_stand_in(facts: Facts, other: Run, run: Run) -> bool:
    """Unless the two are different workflows that both pause, as in a registry of agents."""
    one, own = workflow_of(facts, other.workflow), workflow_of(facts, run.workflow)
    if not (one and own and one.pause and own.pause):
        return True
    return one.kind == own.kind and one.pause.at == own.pause.at


def _pausing_graph_if_none_has_a_store(facts: Facts) -> Workflow | None:
    graphs = [each for each in outermost_workflows(facts) if not each.is_in_a_test]
    if facts.of(Served) or not all(each.store.is_absent for each in graphs):
        return None
    return next((each for each in graphs if each.may_pause), None)


def _out_of_reach(facts: Facts, run: Run) -> Iterator[Fault]:
    # A script that looks before it resumes is only making the first of its calls.
    is_script = run.situation.entry.is_script
    earlier = [each for each in earlier_runs(facts, run) if is_script or each.verb != "read"]
    store = run.store.origin
    is_unused = not any(_is_one(each.store.origin, store) or not each.workflow for each in earlier)
    if store and is_unused and _is_made_for(store, run):
        message = "the in-memory checkpointer is new here, so it holds no pause to resume"
        yield _fault(message, run.where, store.at, "starts empty")
    elif not run.is_config_shown:
        for born in sorted(made_from(run.thread), key=lambda each: each.number):
            # A run whose thread is not known may be on this one, if it can have been given it.
            is_used = any(
                any(_is_one(born, other) for other in influences(each.config)) for each in earlier
            )
            if _is_made_for(born, run) and not is_used:
                message = "the thread id is new here, so it has no pause to resume"
                yield _fault(message, run.where, born.at, "differs each time")


def _is_one(one: Origin | None, other: Origin | None) -> bool:
    return one is not None and other is not None and one.number == other.number


def _is_made_for(born: Origin, run: Run) -> bool:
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

        Its value is `None` or `{}`; its thread id or in-memory checkpointer has only just been
        made; or the graph has no checkpointer.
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
