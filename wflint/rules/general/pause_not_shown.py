from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.runs import PauseAwaited, PendingWritesRead, Run
from wflint.facts.values import Constant, Data, Mapping, Open, Text, is_a_test_file, options
from wflint.facts.workflows import START, Workflow
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries import pausing
from wflint.rules.queries.agent_runs import unseen_pauses_of_agents
from wflint.rules.queries.effects import effects_of
from wflint.rules.queries.replies import is_ever_resumed, restarts
from wflint.rules.queries.runs import roots_around
from wflint.rules.queries.serving import is_handed_over, may_be_served
from wflint.rules.queries.swallowing import is_swallowed
from wflint.rules.queries.unseen_pauses import nodes_after_an_effect, taken_for_the_end
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import outermost_workflows, places_of, schedule_of, workflow_of

_SEEN = ("looked at", "passed on")
_UNSEEN = ("ignored", "skipped", "tokens only")
_LAST_MESSAGE = ("messages", -1)
_TAKEN_FOR_THE_END = "takes a paused run for a finished one"
_NEVER_RAISED = "this waits for a pause as an exception, but a root run returns its pause"
_NEVER_REACHED = "is never reached by a pause"


def check(facts: Facts) -> Iterator[Fault]:
    yield from _of_workflows(facts)
    yield from unseen_pauses_of_agents(facts)


def _of_workflows(facts: Facts) -> Iterator[Fault]:
    misread = list(_misreadings(facts))
    yield from (fault for _, fault in misread)
    blamed = {each.where.at for each, _ in misread}
    unseen: dict[object, tuple[Workflow, list[Run]]] = {}
    for run in facts.derived(pausing.own_runs):
        workflow = _pausing_workflow(facts, run)
        if workflow is None or not run.takes_input or run.reception.is_unreachable:
            continue
        if fault := _mistaken(facts, run, workflow):
            blamed.add(workflow.where.at)
            yield fault._replace(
                is_guess=fault.is_guess or not run.workflow, help=run.reception.advice
            )
        elif run.workflow:
            unseen.setdefault(workflow.where.at, (workflow, []))[1].append(run)
    blamed.update(*(places_of(facts, each.workflow) for each in facts.derived(restarts)))
    for at, (workflow, runs) in unseen.items():
        is_lost = workflow.pause and is_swallowed(facts, workflow.pause.at)
        if not (at in blamed or is_lost or pausing.only_ends_a_turn(facts, workflow)):
            fault = (
                _left_to_the_host(facts, workflow, runs)
                or _left_out_of_a_stream(facts, workflow, runs)
                or _never_handled(facts, workflow, runs)
                or _unhandled_at_a_terminal(facts, workflow, runs)
                or _taken_for_the_end(facts, workflow, runs)
            )
            yield from filter(None, [fault])


def _misreadings(facts: Facts) -> Iterator[tuple[Workflow, Fault]]:
    runs = facts.derived(pausing.own_runs)
    seeing = {run.situation.entry for run in runs if run.reception.sight not in _UNSEEN}
    for run in runs:
        reception, workflow = run.reception, workflow_of(facts, run.workflow)
        if not (workflow and (workflow.pause or workflow.breakpoints.may_stop)):
            continue
        if reception.is_unreachable or reception.misread_at:
            continue
        # Beside a look that works, one that does not is harmless.
        vain = None if run.situation.entry in seeing else reception.vain_look
        found = reception.failing_read or vain
        # To look for a pause is to expect one, even where the breakpoints are not known.
        is_judged = run.takes_input and pausing.is_pausing(workflow)
        if found and (not is_judged or pausing.can_pause(facts, run, workflow)):
            where, related = run.where._replace(at=found.at), pausing.pause_of(workflow)
            # A node before a breakpoint may tell of it in the state.
            fault = Fault(found.story, where, found.label, related, is_guess=not workflow.pause)
            yield workflow, fault._replace(help=found.help)


def _pausing_workflow(facts: Facts, run: Run) -> Workflow | None:
    workflow = workflow_of(facts, run.workflow) if run.workflow else facts.derived(_only_workflow)
    return workflow if workflow and pausing.can_pause(facts, run, workflow) else None


def _only_workflow(facts: Facts) -> Workflow | None:
    """What a run of an unknown workflow is most likely of."""
    own = {each.where.at: each for each in outermost_workflows(facts) if not each.is_in_a_test}
    return next(iter(own.values())) if len(own) == 1 else None


def _mistaken(facts: Facts, run: Run, workflow: Workflow) -> Fault | None:
    reception = run.reception
    related = (Related(run.where.at, "runs the workflow"), *pausing.pause_of(workflow))
    perhaps = "" if run.workflow else ", if this is the workflow that is run"
    if reception.misread_at:
        message = (
            f"this loop takes a pause for an update, so it fails instead of showing it{perhaps}"
        )
        return Fault(
            message,
            run.where._replace(at=reception.misread_at),
            "a pause has no such part",
            related,
        )
    is_root = run.thread is not None or run.situation.entry.is_script or run.situation.entry.host
    if reception.expected_at and is_root and not _is_seen_in_its_try(facts, run):
        reads = [each for each in _reads(facts, workflow) if each.reception.sight in _SEEN]
        own = (each for each in reads if each.situation.entry == run.situation.entry)
        if not any(run.number in each.earlier for each in own):
            if _tests_the_final_state(run):
                perhaps += ", so it shows none unless the state tells of it"
            return Fault(
                f"{_NEVER_RAISED}{perhaps}",
                run.where._replace(at=reception.expected_at),
                _NEVER_REACHED,
                related,
                is_guess=bool(perhaps) or any(map(_hands_the_pause_out, reads)),
            )
    return None


def _is_seen_in_its_try(facts: Facts, run: Run) -> bool:
    """Then the clause that waits for the pause is only a fallback."""
    receptions = (each.reception for each in facts.derived(pausing.own_runs))
    own = (each for each in receptions if each.expected_at == run.reception.expected_at)
    return any(each.sight == "looked at" for each in own)


def _tests_the_final_state(run: Run) -> bool:
    """For a word, which a node may have left under a key or in the last message."""
    uses = (
        e for e in run.result if e.steps and (len(e.steps) == 1 or e.steps[:2] == _LAST_MESSAGE)
    )
    return run.verb == "run" and any(
        any(isinstance(each, str) for each in use.constants) or "startswith" in (use.steps or ())
        for use in uses
    )


def _hands_the_pause_out(read: Run) -> bool:
    """As a view or an endpoint that a client polls does."""
    handed = (each.steps or () for each in read.result if each.kind in ("passed", "returned"))
    return read.situation.entry.is_request and any("interrupts" in steps for steps in handed)


def _reads(facts: Facts, workflow: Workflow) -> list[Run]:
    runs = pausing.runs_that_may_be_of(facts, workflow)
    return [run for run in runs if run.verb == "read" and not run.reception.is_unreachable]


def _left_to_the_host(facts: Facts, workflow: Workflow, runs: list[Run]) -> Fault | None:
    others = pausing.runs_that_may_be_of(facts, workflow)
    awaited = next((e for e in facts.of(PauseAwaited) if not is_a_test_file(e.where.at.path)), None)
    # A handler that takes nothing from a run which always pauses knows that it waits.
    unaware = (each for each in runs if each.result or not pausing.always_pauses(facts, workflow))
    run = pausing.first(e for e in unaware if e.situation.entry.is_request and pausing.may_start(e))
    if not (awaited and run) or any(each.reception.sight not in _UNSEEN for each in others):
        return None
    related = (Related(run.where.at, "runs the workflow"), *pausing.pause_of(workflow))
    message, advice = f"{_NEVER_RAISED}, so it seems that none is shown", run.reception.advice
    return Fault(message, awaited.where, _NEVER_REACHED, related, is_guess=True, help=advice)


def _left_out_of_a_stream(facts: Facts, workflow: Workflow, runs: list[Run]) -> Fault | None:
    # A handler that only checks the state before it resumes shows the question to nobody.
    others = pausing.runs_that_may_be_of(facts, workflow)
    resuming = {each.situation.entry for each in others if pausing.goes_on(each)}
    reads = _reads(facts, workflow)
    reading = {each.situation.entry for each in reads if each.reception.sight != "ignored"}
    is_shown = reading - resuming or any(map(_hands_the_pause_out, reads))
    is_shown = is_shown or bool(facts.of(PendingWritesRead))
    if is_shown or not workflow.pause or _may_show_itself(facts, workflow):
        return None
    run = pausing.first(
        run
        for run in runs
        if run.reception.sight in ("tokens only", "skipped")
        and run.situation.entry.is_request
        and reading.isdisjoint(roots_around(facts, run))
    )
    if run is None:
        return None
    # The update of an earlier node may tell the client what is about to be asked.
    is_skipped = run.reception.sight == "skipped"
    # Code that answers a pause which every run comes to has no need to be told of it.
    is_foreseen = bool(resuming) and pausing.always_pauses(facts, workflow)
    if is_skipped and is_foreseen:
        return None
    if is_skipped:
        message = (
            "this handler skips the pause in its stream and never reads the state, so it seems to "
            "show none"
        )
        return _fault(run, workflow, message, "its pause is skipped")
    message = "this handler streams only tokens and never reads the state, so it shows no pause"
    doubt = ", unless the client knows that every run has one" if is_foreseen else ""
    if _follows_an_effect(facts, workflow):
        doubt = ", unless the node before the pause sends the question"
    return _fault(run, workflow, message + doubt, "carries no pause", is_guess=bool(doubt))


def _follows_an_effect(facts: Facts, graph: Workflow) -> bool:
    announced = nodes_after_an_effect(facts, graph)
    return any(each.pause and each.name in announced for each in graph.nodes)


def _fault(
    run: Run, workflow: Workflow, message: str, label: str, *, is_guess: bool = True
) -> Fault:
    related = pausing.pause_of(workflow)
    return Fault(message, run.where, label, related, is_guess=is_guess, help=run.reception.advice)


def _may_show_itself(facts: Facts, workflow: Workflow) -> bool:
    """A node that writes to the outside before it pauses may send its question there."""
    askings = pausing.askings_of(facts, workflow.pause.at) if workflow.pause else ()
    return any(effects_of(each.before) or _repeats_a_message(each.question) for each in askings)


def _repeats_a_message(question: Data | None) -> bool:
    """A model has written it, so it was among the tokens."""
    whole = question.parts if isinstance(question, Text) else (question,)
    return all(isinstance(each, Open) and each.steps[-2:] == (-1, "content") for each in whole)


def _never_handled(facts: Facts, workflow: Workflow, runs: list[Run]) -> Fault | None:
    others = pausing.runs_that_may_be_of(facts, workflow)
    is_seen = any(each.reception.sight not in _UNSEEN for each in others)
    # An update in the name of the node that waits takes that node's place.
    stops = set(map(Constant, workflow.breakpoints.before))
    is_seen |= any(e.verb == "update" and e.options.get("as_node") in stops for e in others)
    runs = [run for run in runs if not _may_turn_off_the_pause(facts, run, workflow)]
    # Without a store, a breakpoint is a way to run only the first part of a graph.
    runs = [run for run in runs if workflow.pause or not run.store.is_absent]
    run = pausing.first(run for run in runs if not _is_at_the_top_of_a_script(run))
    if run is None or is_seen or is_ever_resumed(facts, workflow):
        return None
    if may_be_served(facts, workflow) or _is_cut_off(facts, workflow):
        return None
    message = (
        "this run can pause, but nothing in the project seems to look for the pause or resume it"
    )
    return _fault(run, workflow, message, _TAKEN_FOR_THE_END)


def _is_cut_off(facts: Facts, graph: Workflow) -> bool:
    """No way leads to a node that pauses."""
    is_known = graph.is_complete and all(each.is_complete for each in graph.decisions)
    if graph.kind != "graph" or not is_known or any(e.kind == "workflow" for e in graph.nodes):
        return False
    reached = schedule_of(facts, graph).reachable([START])
    return reached.isdisjoint((*pausing.stops(graph), *(e.name for e in graph.nodes if e.pause)))


def _unhandled_at_a_terminal(facts: Facts, workflow: Workflow, runs: list[Run]) -> Fault | None:
    """Whatever handles the pause in another program cannot reach this one's memory."""
    handling = {
        each.situation.entry.at.path
        for each in pausing.runs_that_may_be_of(facts, workflow)
        if pausing.goes_on(each) or each.reception.sight not in _UNSEEN
    }
    run = pausing.first(
        run
        for run in runs
        if run.store.kind == "memory"
        and run.is_after_a_prompt
        and run.situation.entry.at.path not in handling
        and not _may_turn_off_the_pause(facts, run, workflow)
    )
    if run is None or not workflow.pause or is_handed_over(facts, workflow):
        return None
    message = (
        "this run can pause, but this program seems neither to look for the pause nor to resume it"
    )
    return _fault(run, workflow, message, _TAKEN_FOR_THE_END)


def _taken_for_the_end(facts: Facts, workflow: Workflow, runs: list[Run]) -> Fault | None:
    unseen = taken_for_the_end(facts, workflow, runs)
    if unseen is None or facts.of(PendingWritesRead) or _may_show_itself(facts, workflow):
        return None
    run, status = unseen
    if status:
        message = (
            f"the run can pause again after this answer, but the handler says {quoted(status)} "
            "without looking"
        )
    else:
        another = "a" if pausing.may_start(run) else "another"
        message = (
            f"this handler takes the model's text for the reply and never looks for {another} "
            "pause, so it seems to show none"
        )
    return _fault(run, workflow, message, _TAKEN_FOR_THE_END)


def _may_turn_off_the_pause(facts: Facts, run: Run, workflow: Workflow) -> bool:
    """Its input sets a flag that the workflow tests, as one to approve without asking would be."""
    if pausing.may_be_switched_off(facts, run, workflow):
        return True
    uses = workflow.state_uses
    tested = {use.steps[0] for use in uses if use.steps and use.kind in ("compared", "truth")}
    given = (each for each in options(run.input) if isinstance(each, Mapping))
    flags = {key for each in given for key, value in each.entries if value == Constant(True)}
    return bool(flags & tested) and not pausing.always_pauses(facts, workflow)


def _is_at_the_top_of_a_script(run: Run) -> bool:
    return run.situation.entry.is_script and not run.where.callers


RULE = Rule(
    code="AWF805",
    name="pause-not-shown",
    what="""
        The caller of a workflow that can pause cannot see the pause.

        It is an error if the caller:

        - waits for an exception that a root run never raises. If another handler shows the pause,
          or the caller tests the state for a word that may tell of it, this is a warning;
        - takes the pause for an ordinary update, reads it as a dict, or hands it to `json.dumps`;
        - is a handler that streams only tokens and never reads the state. This is a warning if
          every run pauses and is answered, or if the node before the pause has an effect;
        - looks only where a pause never is, such as among the state's values or in an event
          `on_interrupt`. For a graph that only has breakpoints, this is a warning.

        It is a warning if:

        - a handler streams more than tokens, but skips the pause;
        - a handler passes on only the texts of a model whose calls of tools can pause;
        - the one handler that resumes answers with a status such as `"completed"` without looking,
          though an answer that it sends can lead to another pause;
        - the application's only way to see a pause is a handler for `GraphInterrupt`;
        - nothing in the project looks for a pause or resumes one;
        - a program for the terminal does neither, and keeps its pauses in memory.

        Tests, events that are passed on whole, and graphs that a platform serves are left alone.
        So is a pause that only ends a turn, that repeats a message which was just streamed, or
        that a client can poll for. A pause counts as shown if the project reads a checkpoint's
        `pending_writes`. Nothing need look for one that the run's config or context may switch
        off, or that only guards the names in a list which source leaves empty.
    """,
    why="""
        The run waits for an answer to a question that nobody was shown. The user sees an empty
        reply, an error, or half a result that looks like the whole.
    """,
    example="""
        from fastapi import FastAPI
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import interrupt

        builder = StateGraph(dict).add_node("ask", lambda state: {"ok": interrupt("Ship it?")})
        graph = builder.add_edge(START, "ask").compile(checkpointer=InMemorySaver())
        app = FastAPI()


        @app.post("/chat/{thread}")
        def chat(thread: str):
            config = {"configurable": {"thread_id": thread}}
            for token, _ in graph.stream({}, config, stream_mode="messages"):
                yield token.content
    """,
    instead="""
        from fastapi import FastAPI
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        builder = StateGraph(dict).add_node("ask", lambda state: {"ok": interrupt("Ship it?")})
        graph = builder.add_edge(START, "ask").compile(checkpointer=InMemorySaver())
        app = FastAPI()


        @app.post("/chat/{thread}")
        def chat(thread: str):
            config = {"configurable": {"thread_id": thread}}
            for token, _ in graph.stream({}, config, stream_mode="messages"):
                yield token.content
            for pause in graph.get_state(config).interrupts:
                yield pause.value


        @app.post("/chat/{thread}/answer")
        def answer(thread: str, ok: bool):
            return graph.invoke(Command(resume=ok), {"configurable": {"thread_id": thread}})
    """,
    help="look for the pause after each run, and show it",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
