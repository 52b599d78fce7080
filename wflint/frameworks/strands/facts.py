"""What happened in an evaluation."""

from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.sources import ANY_ITEM, CALL, PARAMETER, Steps, Use
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.agents import Fate
from wflint.facts.conversations import KeyGiven
from wflint.facts.versions import Release
from wflint.frameworks import describing
from wflint.frameworks.actions import askings
from wflint.frameworks.agent_facts import Results, facts_of_agents, in_memory
from wflint.frameworks.agent_tools import trial_of
from wflint.frameworks.sessions import Spoken
from wflint.frameworks.strands.interrupts import ERROR, ContextGiven, Interrupted
from wflint.frameworks.strands.model import FRAMEWORK, Answered, Held
from wflint.frameworks.strands.sessions import Identified
from wflint.frameworks.swallowing import catches

# Strands refuses an id that is not its own `os.path.basename`. This does so on every system.
_SEPARATOR = "/"
_CHECKS_IDS = Release("strands-agents", (1, 5, 0))
_OF_A_PAUSE = frozenset(
    {"interrupted_nodes", "interrupts", "status", "stop", "stop_reason", "to_dict"}
    | {"multiagent_node_interrupt", "tool_interrupt_event"}
)
_STATES = frozenset({"invocation_state", "state"})
_MOVE_IT = "move it after the call of `interrupt`"
_KEEP_IT = "work it out once and keep it in the agent's `state`, or take it from the tool's input"
_STORE_IT = "give it a `session_manager` with one `session_id` and one store for all its requests"


def _shows_pause(use: Use) -> bool:
    named = use.detail if isinstance(use.detail, tuple) else (use.detail,)
    return not _OF_A_PAUSE.isdisjoint([*(use.steps or ()), *named])


def _holds_pause(steps: Steps) -> bool:
    """A result, a stream, one of its events, or the result in the last of those."""
    return all(each in (ANY_ITEM, CALL, "items", "result", "values", 1) for each in steps)


_RESULTS = Results(
    FRAMEWORK,
    _shows_pause,
    _holds_pause,
    how_to_look="show the result's `interrupts`, and send an `interruptResponse` for each",
    how_to_pass_on="give the outer agent `agent.as_tool()`, or look at the result's `interrupts`",
    errors=(ERROR,),
)


def facts(vm: Interpreter) -> Iterator[Fact]:
    _note_turns_of_tools(vm)
    yield from facts_of_agents(vm, _RESULTS)
    yield from _in_memory(vm)
    yield from catches(vm, FRAMEWORK)
    yield from _askings(vm)
    yield from (each.fact for each in vm.noted(Answered) if vm.is_own(each.place))
    for place, option, value, reserved in vm.noted(Identified):
        if vm.is_own(place):
            yield KeyGiven(where(vm, place), value, option, _SEPARATOR, reserved, _CHECKS_IDS)


def _note_turns_of_tools(vm: Interpreter) -> None:
    """An agent that is made once, and that a tool calls, hears from every request."""
    for held in vm.noted(Held):
        situation = held.ran.situation
        tools = held.agent.with_members() if situation.entry.is_request else []
        for spoken in (x for tool in tools for x in trial_of(vm, tool, anywhere=True).events):
            memory = spoken.conversation.memory if isinstance(spoken, Spoken) else None
            if isinstance(spoken, Spoken) and memory and memory.made_in.is_script:
                place = spoken.place._replace(callers=(*held.place.callers, held.place.at))
                vm.events.append(spoken._replace(place=place, situation=situation, running=()))


def _in_memory(vm: Interpreter) -> Iterator[Fact]:
    runs = [each for each in vm.noted(Held) if vm.is_own(each.place)]
    # Whatever a second run is given may be the answer.
    resumed = {each.agent for each in runs if not each.is_new or each.ran.situation.loops}
    for held in runs:
        agent, ran = held.agent, held.ran
        if not agent.is_stored and (fate := _fate(held, is_resumed=agent in resumed)):
            yield from in_memory(vm, ran, agent.place, agent.kind, fate, _STORE_IT)
        elif held.has_a_new_session and _is_first_answered(held) and not agent.is_watched:
            yield from in_memory(vm, ran, agent.place, "agent's session", "new", _STORE_IT)


def _is_first_answered(held: Held) -> bool:
    """Its first input is an answer."""
    is_first = held.is_new and not (held.agent.is_handed_on or held.ran.situation.loops)
    return is_first and held.ran.is_resume


def _fate(held: Held, *, is_resumed: bool) -> Fate | None:
    agent, entry = held.agent, held.ran.situation.entry
    is_dropped = held.lifetime == "request" and not (
        agent.is_handed_on or agent.memory.is_kept_later
    )
    if _is_first_answered(held):
        return "new" if is_dropped or not entry.is_request else None
    if held.lifetime == "request" and not agent.memory.is_kept_later:
        return "dropped" if is_dropped and not is_resumed else None
    return "kept" if entry.is_request else None


def _askings(vm: Interpreter) -> Iterator[Fact]:
    interrupts = {where(vm, each.place): each for each in vm.noted(Interrupted)}
    # The agent's state may hold a record of what was done.
    records = describing.origins(
        vm,
        frozenset(
            each.context
            for each in vm.noted(ContextGiven)
            if any(not _STATES.isdisjoint(use.steps or ()) for use in each.context.uses)
        ),
    )
    for asking in askings(vm, FRAMEWORK):
        interrupt = interrupts[asking.where]
        is_hosted = asking.situation.entry.kind == "hosted"
        before = (
            action
            for action in asking.before
            if records.isdisjoint(action.conditions)
            and (is_hosted or all(each.kind != PARAMETER for each in action.conditions))
        )
        yield asking._replace(
            before=tuple(before),
            advice=_MOVE_IT,
            how_to_keep=_KEEP_IT,
            id_from=describing.origins(vm, interrupt.named_from),
            guarded=interrupt.guarded,
        )
