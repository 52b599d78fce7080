from collections.abc import Iterator

from wflint.evaluate.containers import Dict
from wflint.evaluate.faults import Fault, Place
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import is_same
from wflint.frameworks.langgraph.model import SEEN_ON, Newborn
from wflint.frameworks.langgraph.runs import Invoked, ResumeMade, newborns_in
from wflint.rules import Rule
from wflint.source.syntax import CONSTRUCTORS


def check(vm: Interpreter) -> Iterator[Fault]:
    for place, command in vm.noted(ResumeMade):
        value = command.fields["resume"]
        is_empty = value is None or (isinstance(value, Dict) and not value.slots)
        is_meant = place.at.text.endswith(("None", "{}")) or not _rests_on_a_default(vm, place)
        if is_empty and is_meant and len(command.fields) == 1:
            message = "an empty resume value is no answer, so the pause is not resumed"
            yield Fault(RULE.code, message, place, "counts as no resume value")
    runs = [run for run in vm.noted(Invoked) if not run.is_nested]
    for position, run in enumerate(runs):
        if run.resumes and not _rests_on_a_default(vm, run.place):
            yield from _out_of_reach(vm, run, runs[:position])


def _rests_on_a_default(vm: Interpreter, place: Place) -> bool:
    """A function was tried with a blank default, where its real callers may pass a value."""
    return not vm.placeholders.isdisjoint(place.callers)


def _out_of_reach(vm: Interpreter, run: Invoked, earlier: list[Invoked]) -> Iterator[Fault]:
    saver = run.checkpointer
    if run.graph and run.configurable is not None and (saver is None or saver is False):
        message = "the graph has no checkpointer, so there is no pause to resume"
        yield Fault(
            RULE.code, message, run.place, related=((run.graph.place.at, "made without one"),)
        )
    is_unused = not any(each.checkpointer is saver for each in earlier)
    if isinstance(saver, Newborn) and is_unused and _is_made_for(vm, saver, run):
        message = "the in-memory checkpointer is new here, so it holds no pause to resume"
        yield Fault(RULE.code, message, run.place, related=((saver.place.at, "starts empty"),))
        return
    beside = (each for each in earlier if each.place.callers[:1] == run.place.callers[:1])
    if any(each.configurable is None for each in beside):  # That run may be on this thread.
        return
    for born in newborns_in(run.thread):
        if _is_made_for(vm, born, run) and not any(
            born in newborns_in(each.thread) or is_same(each.thread, run.thread) for each in earlier
        ):
            message = "the thread id is new here, so it has no pause to resume"
            yield Fault(
                RULE.code, message, run.place, related=((born.place.at, "differs each time"),)
            )


def _may_be_kept(vm: Interpreter, made: Place) -> bool:
    """What an object, a class or a module keeps may well outlive this call."""
    return any(
        each.holds(site)
        for each in vm.entered
        if each.name in CONSTRUCTORS or each.usage.assigned_attributes or each.global_names
        for site in (made.at, *made.callers)
    )


def _is_made_for(vm: Interpreter, born: Newborn, run: Invoked) -> bool:
    """Made on the way to this very resume, and seen by no other code."""
    made, used = born.place, run.situation
    if (
        born.is_shared
        or run.loops - born.loops  # An earlier round may have paused.
        or _may_be_kept(vm, made)
        or (used.callers and made.callers[:1] != used.callers[:1])
        or (*made.callers, made.at)[0].file is not (*used.callers, used.at)[0].file
    ):
        return False
    return {each[:2] for each in made.circumstances.assumptions} <= {
        each[:2] for each in used.circumstances.assumptions
    }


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
    legacy=check,
)
