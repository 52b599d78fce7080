from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.facts import Facts, Where
from wflint.facts.runs import ReplyAsInput, Run
from wflint.facts.values import (
    Data,
    Items,
    Mapping,
    Record,
    influences,
    is_none,
    open_parts,
    options,
)
from wflint.facts.workflows import Workflow
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries import pausing
from wflint.rules.queries.answer_shapes import Misfit, Misheard, misfits, misheard
from wflint.rules.queries.answers import is_refusal
from wflint.rules.queries.blank_resumes import lacks_an_answer
from wflint.rules.queries.breakpoints import unread_verdict
from wflint.rules.queries.decisions import (
    ALL_DECISIONS,
    call_without_a_request,
    flaws_of_answer,
    is_for_one_request,
)
from wflint.rules.queries.replies import Restart, replies_as_input, restarts
from wflint.rules.queries.runs import earlier_runs
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import with_inner, workflow_of

_WITH_AN_ANSWER = "send the answer as Command(resume=answer)"
_PAST_A_BREAKPOINT = (
    "write the reply with update_state(config, values), then run with None as input"
)
_AS_DECISIONS = (
    'resume with {"decisions": [{"type": "approve"}]}: one allowed decision for each request, '
    "in the order of the requests"
)


def check(facts: Facts) -> Iterator[Fault]:
    yield from map(_new_input, facts.derived(restarts))
    yield from map(_input_for_a_server, replies_as_input(facts))
    yield from map(_wrong_shape, misfits(facts))
    yield from map(_wrong_word, misheard(facts))
    for run in facts.derived(pausing.own_runs):
        workflow = workflow_of(facts, run.workflow)
        if run.takes_input and run.pending and not workflow:
            yield from _never_iterated(run, ())
        # Without a store there is no pause to read an answer, which is another rule's concern.
        if workflow and run.takes_input and not run.store.is_absent:
            yield from _no_answer(facts, run, workflow)
            if pausing.is_pausing(workflow):
                yield from _never_iterated(run, pausing.pause_of(workflow))
            yield from _buried_commands(run, workflow)
            yield from _refusal_in_the_state(facts, run, workflow)
            for command in options(run.input):
                answer = command.fields.get("resume") if isinstance(command, Record) else None
                if isinstance(command, Record) and answer is not None:
                    where = run.where._replace(at=command.at)
                    if flawed := list(_wrong_decisions(facts, where, answer, workflow)):
                        yield from flawed
                    elif is_for_one_request(facts, run, answer, workflow):
                        yield _one_decision(where, workflow)
                    yield from _keyed_by_another_id(where, answer)
                    if len(command.fields.entries) == 1:
                        yield from _refusal_at_a_breakpoint(facts, run, answer, workflow)


def _new_input(restart: Restart) -> Fault:
    run, workflow, is_certain, paused = restart
    if is_certain:
        message = (
            "the thread is paused, but this is new input, so the run starts again from its top"
        )
    else:
        message = "this seems to be the reply to a pause, but as new input it starts the run again"
    related = (Related(paused.where.at, "the thread is paused here"),) if paused else ()
    return Fault(
        message,
        _where_they_part(run.where, paused.where) if paused else run.where,
        "drops the pause instead of answering it",
        (*related, *pausing.pause_of(workflow)),
        is_guess=not is_certain,
        help=_WITH_AN_ANSWER if workflow.pause else _PAST_A_BREAKPOINT,
    )


def _input_for_a_server(reply: ReplyAsInput) -> Fault:
    paused = reply.paused_at
    return Fault(
        "this seems to be the reply to a pause, but as new input it starts the run again"
        if paused
        else "the resume is sent as the input, so it is taken for state and the run starts again",
        reply.where,
        "drops the pause instead of answering it",
        (Related(paused, "the thread is paused here"),) if paused else (),
        is_guess=paused is not None,
        help='send the answer as command={"resume": answer}',
    )


def _wrong_shape(misfit: Misfit) -> Fault:
    sent, asking, read, kind = misfit
    part = quoted(str(read.detail))
    lack = "has no such key" if kind is dict else f"is a plain {kind.__name__}"
    return Fault(
        f"the code after the pause reads {part} of its answer, but this answer {lack}",
        sent.where,
        "is not what the pause expects",
        (Related(read.at, f"reads {part}"), *asking.witness.calls[-1:]),
        help="send the answer in the shape that the node reads",
    )


def _wrong_word(found: Misheard) -> Fault:
    sent, expected = (
        quoted(each) if isinstance(each, str) else f"`{each}`"
        for each in (found.approval, found.expected)
    )
    return Fault(
        f"the approval is sent as {sent}, but the code after the pause looks for {expected}",
        found.sent,
        "is never taken as an approval",
        (Related(found.test.at, f"compares it with {expected}"),),
        help=f"send {expected}, or let the test take {sent} too",
    )


def _where_they_part(later: Where, earlier: Where) -> Where:
    """If one helper makes both calls, the fault is in the second call of that helper."""
    if later.at == earlier.at:
        for depth, (own, other) in enumerate(zip(later.callers, earlier.callers, strict=False)):
            if own != other:
                return later._replace(at=own, callers=later.callers[:depth])
    return later


def _never_iterated(run: Run, pause: tuple[Related, ...]) -> Iterator[Fault]:
    is_a_reply = pausing.goes_on(run) or run.pending
    if not (run.reception.is_discarded and is_a_reply):
        return
    if run.verb != "stream":
        yield Fault(
            "this call is never awaited, or is in a dropped generator, so the run is never resumed",
            run.where,
            "runs nothing until it is awaited",
            pause,
            help="await it, or give it to asyncio.run or asyncio.create_task",
        )
    else:
        yield Fault(
            "nothing reads this stream, so the run is never resumed",
            run.where,
            "runs nothing until it is iterated",
            pause,
            help=f"loop over the stream, or call {run.method.replace('stream', 'invoke')}",
        )


def _buried_commands(run: Run, workflow: Workflow) -> Iterator[Fault]:
    def holds_one(data: Data) -> bool:
        if isinstance(data, Record):
            return data.kind == "Command" and data.fields.get("resume") is not None
        if isinstance(data, Mapping):
            return any(holds_one(value) for _, value in data.entries)
        return isinstance(data, Items) and any(map(holds_one, data.items))

    if any(holds_one(each) for each in options(run.input) if isinstance(each, Mapping)):
        yield Fault(
            "the Command is inside the input, so it is taken for state and the run starts again",
            run.where,
            "drops the pause instead of answering it",
            pausing.pause_of(workflow),
            help="pass the Command itself as the input",
        )
    elif workflow.pause and is_none(run.input) and _has_an_answer_beside_its_input(run):
        yield Fault(
            "a graph takes no answer under this keyword, so the node only asks again",
            run.where,
            "gives no resume value",
            pausing.pause_of(workflow),
            help="pass Command(resume=answer) as the input",
        )


def _has_an_answer_beside_its_input(run: Run) -> bool:
    return any(run.options.get(each) is not None for each in ("command", "resume"))


def _no_answer(facts: Facts, run: Run, workflow: Workflow) -> Iterator[Fault]:
    lack = lacks_an_answer(facts, run, workflow)
    if not lack or _has_an_answer_beside_its_input(run):
        return
    is_certain = lack == "surely"
    verb = "is" if is_certain else "seems to be"
    yield Fault(
        f"this {verb} meant to resume an interrupt(), but with no answer the node only asks again",
        run.where,
        "gives no resume value",
        pausing.pause_of(workflow),
        is_guess=not is_certain,
        help=_WITH_AN_ANSWER,
    )


def _wrong_decisions(
    facts: Facts, where: Where, answer: Data, workflow: Workflow
) -> Iterator[Fault]:
    parts = with_inner(facts, workflow)
    gates = [gate for each in parts for gate in each.gates]
    if not gates or not workflow.takes_only_decisions:
        return
    is_whole = all(each.is_complete for each in parts)
    allowed = {name for gate in gates for name in (is_whole and gate.decisions) or ALL_DECISIONS}
    flaw = next(flaws_of_answer(answer, allowed), None)
    free = "" if flaw else call_without_a_request(facts, answer, workflow)
    if flaw or free:
        flaw = flaw or f"it has a decision for every tool call, but {quoted(free)} needs none"
        verb = "may fail to" if free else "cannot"
        yield Fault(
            f"the gate on {quoted(gates[0].tool)} {verb} read this answer: {flaw}",
            where,
            "is not what the gate asks for",
            (Related(gates[0].where.at, "asks for decisions"),),
            is_guess=bool(free),
            help=_AS_DECISIONS,
        )


def _one_decision(where: Where, agent: Workflow) -> Fault:
    return Fault(
        "this sends one decision, so the resume raises if the model makes two gated calls at once",
        where,
        "answers only one request",
        (Related(agent.where.at, "asks about all the calls of a turn in one pause"),),
        is_guess=True,
        help='send a decision for each of the pause\'s "action_requests", or set '
        "parallel_tool_calls=False on the model",
    )


def _keyed_by_another_id(where: Where, answer: Data) -> Iterator[Fault]:
    entries = answer.unnamed if isinstance(answer, Mapping) and not answer.entries else ()
    key = entries[0][0] if entries else None
    if key and key.part_of and key.part_of.kind == "random id" and key.steps == ("hex",):
        yield Fault(
            "the key looks like an interrupt's id but is a new one, so the answer is dropped",
            where,
            "answers no pause",
            (Related(key.part_of.at, "makes the key"),),
            help="use the id of the pending interrupt as the key",
        )


def _refusal_in_the_state(facts: Facts, run: Run, workflow: Workflow) -> Iterator[Fault]:
    if is_none(run.input) and (unread := unread_verdict(facts, run, workflow)):
        update, key, guarded = unread
        yield Fault(
            f"no node or router reads {quoted(key)}, so {quoted(guarded.name)} runs even after "
            "a refusal",
            run.where,
            "goes on whatever was decided",
            (Related(update.where.at, "may write a refusal"), *pausing.pause_of(workflow)),
            is_guess=guarded.kind == "tools",  # A tool may be given the state.
            help=f"route by {quoted(key)}, or do not resume on a refusal",
        )


def _refusal_at_a_breakpoint(
    facts: Facts, run: Run, answer: Data, workflow: Workflow
) -> Iterator[Fault]:
    stops = pausing.stops(workflow)
    is_known = all(node.kind != "unknown" for node in workflow.nodes) and workflow.is_complete
    if workflow.pause or not stops or not is_known:
        return
    if any(each.verb == "update" for each in earlier_runs(facts, run)):
        return
    is_certain = any(map(is_refusal, options(answer)))
    from_a_person = any(open_parts(answer)) and influences(answer).isdisjoint(run.conditions)
    if is_certain or from_a_person:
        what = "this refusal" if is_certain else "an answer that may be a refusal"
        yield Fault(
            f"a breakpoint reads no answer, so the run passes {quoted(stops[0])} despite {what}",
            run.where,
            "any value resumes it",
            pausing.pause_of(workflow),
            is_guess=not is_certain,
            help="ask with interrupt() and route by its answer, or do not resume on a refusal",
        )


RULE = Rule(
    code="AWF509",
    name="wrong-resume",
    what="""
        A person's reply is sent in a form that the pause cannot read as its answer.

        These forms are reported:

        - `None` for an `interrupt()`, or new input for an `interrupt()` or a breakpoint;
        - a resume inside the input, or under a keyword such as `command=`, which only the SDK has;
        - a reply or a resume as the `input` of a run that the SDK starts;
        - an answer with none of the parts that the node reads;
        - an approval in another form than the code looks for, as `"approve"` for `"approved"`;
        - `decisions` of the wrong shape, type, number or order for an agent's gate;
        - an answer under an id that is no interrupt's;
        - a refusal that is sent to a breakpoint, or written there to a key that nothing reads;
        - a resume that is given to a stream which is never iterated, or that is never awaited.

        `None` after a breakpoint or a crash is right, and so is new input for a new turn. In a
        project that answers its pauses elsewhere, so is `None` that only fetches the question
        again, and a new start that a flag such as `force` or the pause's age asks for.

        Where the source does not prove that the thread is paused, the finding is a warning. A web
        handler that always sends one decision gets a warning too, since a model may make several
        calls.
    """,
    why="""
        With `None` the node asks again. New input drops the pause and starts the run from its top.
        A gate raises on decisions that it cannot read, and matches the others to its requests by
        position. A breakpoint goes on whatever it is told.
    """,
    example="""
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        builder = StateGraph(dict).add_node("ask", lambda state: {"ok": interrupt("Ship it?")})
        graph = builder.add_edge(START, "ask").compile(checkpointer=InMemorySaver())

        config = {"configurable": {"thread_id": "order-1"}}
        if "__interrupt__" in graph.invoke({}, config):
            graph.invoke({"ok": True}, config)
    """,
    instead="""
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        builder = StateGraph(dict).add_node("ask", lambda state: {"ok": interrupt("Ship it?")})
        graph = builder.add_edge(START, "ask").compile(checkpointer=InMemorySaver())

        config = {"configurable": {"thread_id": "order-1"}}
        if "__interrupt__" in graph.invoke({}, config):
            graph.invoke(Command(resume=True), config)
    """,
    help="send the answer as Command(resume=answer)",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
