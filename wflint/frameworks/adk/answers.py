"""What a function does before its pause, and with the answer."""

from collections.abc import Iterable, Iterator, Sequence

from wflint.evaluate.blind import blind_call, closure_of
from wflint.evaluate.functions import awaited
from wflint.evaluate.history import Moment
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.paths import Assumption
from wflint.evaluate.reachable import influences_on
from wflint.evaluate.sources import ANY_ITEM, CALL, NO_SOURCES, Source, Sources
from wflint.evaluate.types import declared
from wflint.evaluate.values import Template, Test, Unknown, Value, alternatives
from wflint.facts.actions import Asking
from wflint.facts.values import Constant, Use
from wflint.frameworks import describing
from wflint.frameworks.actions import Asked, replayed_in
from wflint.frameworks.adk.contexts import Context, tried
from wflint.frameworks.adk.model import FRAMEWORK, Hosted, Unit
from wflint.frameworks.adk.requests import Waited, hosted_by, may_ask, own_requests
from wflint.frameworks.calls import actions
from wflint.frameworks.pausing import Trial
from wflint.frameworks.resumed import handed_on, is_bool, undecorated

_ADVICE = {
    "confirmation": "do it only while `tool_confirmation` is None, or only once it is confirmed",
    "credential": "do it only once `get_auth_response` gives the credential",
    "input": "move it to an earlier node, and hand its result to this one",
    "node": "make it a node of its own, since `run_node` gives a finished node's output again",
}
_KEEP_IT = "work it out once, and keep it in `ctx.state` or take it from the input"
_YES_OR_NO = Constant("confirm?")
"""What a confirmation asks, whatever its hint says."""
_WITHOUT_AN_ID = ((), (ANY_ITEM,), ("items",), ("keys",), ("values",))


def askings(vm: Interpreter, unit: Unit) -> Iterator[Asking]:
    for hosted in hosted_by(vm, unit):
        is_rerun = hosted.role != "node" or unit.is_rerun
        if is_rerun and may_ask(vm, hosted.function, hosted.role):
            trial, context = tried(vm, hosted.function, hosted.at)
            asked = {id(each.pause): each for each in trial.events if isinstance(each, Asked)}
            for waited in (each for each in trial.events if isinstance(each, Waited)):
                if context:
                    yield from _of_a_rerun(vm, hosted, waited, asked[id(waited.pause)])
    for position, child in enumerate(unit.children if unit.is_complete else ()):
        after = [unit.children[each.target] for each in unit.links if each.source == position]
        if after and child.kind == "node" and child.is_rerun is False:
            yield from _of_the_next_nodes(vm, child, after)


def _of_a_rerun(vm: Interpreter, hosted: Hosted, waited: Waited, asked: Asked) -> Iterator[Asking]:
    """The second call takes another way wherever the context decides."""
    trial, context = tried(vm, hosted.function, hosted.at)
    assert context
    given = frozenset([context.confirmation, context.inputs, context.others])
    ids = _sources_of_the_id(waited, asked, context)
    before = [
        each
        for each in asked.before
        if not _sides(each, given) or getattr(each.happening, "reading", None) in ids
    ]
    once = Trial(events=[asked._replace(before=before)])
    for asking in replayed_in(vm, FRAMEWORK, once, _ADVICE[waited.kind]):
        # What the first call returns with its request is not what the second goes on with.
        later = (
            (origin, use)
            for origin, use in asking.later_uses
            if use.kind != "kept" or waited.kind == "node"
        )
        asking = asking._replace(
            between=(),
            later_uses=tuple(later),
            how_to_keep=_KEEP_IT,
            id_from=describing.origins(vm, ids),
            is_gate=True,
        )
        if waited.kind == "node":
            yield asking._replace(answer=None) if waited.takes_a_bool else asking
        elif waited.kind == "credential" or hosted.role == "gated tool" or waited.takes_a_bool:
            yield asking._replace(answer=None)  # ADK itself reads it.
        else:
            answer = context.confirmation if waited.kind == "confirmation" else context.inputs
            after = _once_answered(waited, asked, context, answer)
            lets_it_run = hosted.role == "callback" and None in alternatives(
                awaited(trial.returned)
            )
            uses = _of_a_confirmation if waited.kind == "confirmation" else _of_an_input
            yield asking._replace(
                question=_YES_OR_NO if waited.kind == "confirmation" else asking.question,
                answer=describing.origin(vm, answer),
                uses=tuple(uses(describing.uses(answer), waited.id)),
                after=tuple(each._replace(conditions=frozenset()) for each in actions(vm, after)),
                guarded="the tool" if lets_it_run else "",
            )


def _sides(
    moment: Moment, sources: Sources, branches: Sequence[Assumption] | None = None
) -> set[tuple[Test, bool]]:
    """Of the branches and early exits on the way to it, those that hang on the sources."""
    if branches is None:
        place = getattr(moment.happening, "place", None)
        branches = place.circumstances.assumptions if place else ()
    exits = (each for exits, count in moment.exits for each in exits[:count])
    left = (one for each in exits for one in each.assumptions[-1:])
    sides = [*branches, *(each._replace(holds=not each.holds) for each in left)]
    return {(each.test, each.holds) for each in sides if each.cause.influences & sources}


def _once_answered(
    waited: Waited, asked: Asked, context: Context, answer: Source
) -> Iterator[Moment]:
    """Leaves out what only the asking call does, and what the session's state may forbid."""
    of_the_answer, of_the_state = frozenset([answer]), frozenset([context.others])
    unanswered = _sides(asked.moment, of_the_answer, waited.branches)
    allowed = _sides(asked.moment, of_the_state, waited.branches)
    for each in asked.history:
        is_reached = unanswered.isdisjoint(_sides(each, of_the_answer))
        if is_reached and each not in asked.before and _sides(each, of_the_state) <= allowed:
            yield each


def _sources_of_the_id(waited: Waited, asked: Asked, context: Context) -> Sources:
    """None unless the answer is looked for under an id, with no help from the session's state."""
    uses, of_the_state = context.inputs.uses, frozenset([context.others])
    looked_up = [each for each in uses if each.steps != () or each.kind != "truth"]
    is_by_id = waited.kind == "node" or (
        bool(looked_up)
        and not any(each.steps in _WITHOUT_AN_ID for each in looked_up)
        and not _sides(asked.moment, of_the_state, waited.branches)
    )
    pieces = waited.id.pieces if isinstance(waited.id, Template) else (waited.id,)
    found = (influences_on(each) for each in pieces if is_by_id)
    return NO_SOURCES.union(*(each for each in found if context.others not in each))


def _of_a_confirmation(uses: Iterable[Use], _: Value) -> Iterator[Use]:
    """A test of the confirmation as a whole only tells the first call from the second."""
    for use in uses:
        if use.steps or use.kind not in ("compared", "matched", "truth"):
            yield use


def _of_an_input(uses: Sequence[Use], interrupt_id: Value) -> Iterator[Use]:
    """The steps start at the answer to one request, instead of at the answers to all."""
    sought = {each.at for each in uses if each.kind == "sought"}
    for use in uses:
        steps = use.steps
        if use.at in sought and len(steps or ()) == 1:
            continue
        if steps and steps[:2] == ("get", CALL):
            yield use._replace(steps=steps[2:])
        elif steps and steps[0] == interrupt_id:
            yield use._replace(steps=steps[1:])
        elif steps or use.kind != "truth":
            yield use._replace(steps=None)


def _of_the_next_nodes(vm: Interpreter, asking: Unit, after: Sequence[Unit]) -> Iterator[Asking]:
    """A node that is not run again has the answer for its output."""
    request = next(own_requests(vm, asking), None)
    if request is None or not request.question or not all(_is_plain(vm, each) for each in after):
        return

    def go_on(answer: Unknown) -> Value:
        at = asking.place.at
        calls = (
            (each, blind_call(vm, undecorated(each.function), at, node_input=answer))
            for each in after
        )
        return tuple(awaited(vm.call(each.function, call)) for each, call in calls)

    first = after[0]
    yield from handed_on(vm, request.pause, request.question, first.function, first.place.at, go_on)


def _is_plain(vm: Interpreter, node: Unit) -> bool:
    """Whether it is a function that gets its input as it was sent, and asks nothing itself."""
    closure = closure_of(undecorated(node.function)) if node.kind == "node" else None
    if closure is None or "parameter_binding" in node.options:
        return False
    inputs = (each for each in closure.node.parameters if each.name == "node_input")
    kinds = (declared(vm, each.annotation, closure.home).kind for each in inputs)
    return not any(map(is_bool, kinds)) and not any(own_requests(vm, node))
