"""Agents, graphs and swarms. Each keeps its own messages and pauses, unless it has a session."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Instance
from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import Awaitable
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.items import Subscriptable
from wflint.evaluate.native import Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import Unknown, Value, alternatives
from wflint.evaluate.wording import where
from wflint.facts.runs import Resume
from wflint.facts.values import made_from
from wflint.facts.workflows import Lifetime
from wflint.frameworks import agents, describing
from wflint.frameworks.concurrency import is_on_an_event_loop
from wflint.frameworks.fresh import MemoryStore
from wflint.frameworks.pausing import unconditional_place
from wflint.frameworks.sessions import Conversation, Rewritten, note_rewritten, note_turn
from wflint.source.file import Site

FRAMEWORK = "strands"

METHODS = Table()
_REPLACE_MESSAGES = ("load_snapshot", "messages")
_HOLD_THE_STATE = frozenset(
    {"_interrupt_state", "deserialize_state", "load_snapshot", "serialize_state", "take_snapshot"}
)


@dataclass(eq=False)
class _Messages(Subscriptable):
    conversation: Conversation

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("clear", "pop", "remove"):
            note_rewritten(vm, at, self.conversation)
        return super().attribute(vm, name, at)

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        return vm.unknown(at, "is among an agent's messages")

    def put(self, vm: Interpreter, key: Value, value: Value, at: Site) -> None:
        note_rewritten(vm, at, self.conversation)

    def truth(self, vm: Interpreter, at: Site) -> Unknown:
        return vm.unknown(at, "may be empty")


@dataclass(eq=False, kw_only=True)
class Runnable(agents.Agent):
    methods = METHODS

    memory: MemoryStore
    messages: Conversation | None = None
    session: Conversation | None = None
    is_stored: bool = False
    """A session manager, or the code itself, may carry its pauses to another object."""
    is_handed_on: bool = False
    is_reentrant: bool = False

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if self.messages and name == "messages":
            return _Messages(self.messages)
        self._allow_for_changes(vm, name, at)
        return self if name == "hooks" else super().attribute(vm, name, at)

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        self._allow_for_changes(vm, name, at)
        super().assign(vm, name, value, at)

    def extended_by(self, vm: Interpreter, instance: Instance) -> None:
        named = {name for each in instance.cls.methods() for name in each.node.usage.read}
        if not named.isdisjoint(_REPLACE_MESSAGES):
            self.forget_messages(vm)
        if not named.isdisjoint(_HOLD_THE_STATE):
            self.is_stored = self.is_watched = True

    def _allow_for_changes(self, vm: Interpreter, name: str, at: Site) -> None:
        if self.messages and name in _REPLACE_MESSAGES:
            note_rewritten(vm, at, self.messages)
        if name in _HOLD_THE_STATE:
            self.is_stored = self.is_watched = True

    def forget_messages(self, vm: Interpreter) -> None:
        """Something other than its caller clears them between runs."""
        vm.events.extend(Rewritten(self.place, each) for each in [self.messages] if each)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        self.is_handed_on = True
        return ()

    def call(self, vm: Interpreter, call: Call) -> Value:
        # A call that blocks the event loop lets no other coroutine in.
        return _run(vm, call, self, "__call__", may_overlap=not is_on_an_event_loop(vm))

    def speakers(self) -> Iterator["Runnable"]:
        """The agents whose messages a run of it adds to."""
        yield self
        for each in self.members:
            is_kept = self.kind != "agent" or each.kind == "lasting tool"
            for member in each.members if is_kept else ():
                yield from member.speakers() if isinstance(member, Runnable) else ()


class Held(NamedTuple):
    """A run, and how long its agent lives."""

    place: Place
    ran: agents.Ran
    agent: Runnable
    lifetime: Lifetime
    is_new: bool
    """It was made on the way here, and this is its first run."""
    has_a_new_session: bool
    """The id of its session was made on the way here, and no run has had it."""


class Answered(NamedTuple):
    place: Place
    fact: Resume


def _run(
    vm: Interpreter, call: Call, agent: Runnable, method: str, *, may_overlap: bool = True
) -> Value:
    may_overlap &= "idempotency_token" not in call.named
    for each in agent.speakers():
        for conversation in filter(None, (each.messages, each.session)):
            is_open = may_overlap and not each.is_reentrant
            note_turn(vm, call.at, conversation, each, may_overlap=is_open)
    is_new = agent.memory.made is not None and agent.memory.made_in == describing.entry(vm)
    is_new &= not any(each.agent is agent for each in vm.noted(Held))
    lifetime = agent.memory.lifetime(vm, agent)
    is_resume, has_a_new_session = _note_answers(vm, call), _has_a_new_session(vm, agent)
    ran, result = agents.note_run(
        vm,
        call,
        FRAMEWORK,
        agent,
        f"strands.Agent().{method}",
        is_resume=is_resume,
        is_stream=method == "stream_async",
    )
    vm.events.append(Held(ran.place, ran, agent, lifetime, is_new, has_a_new_session))
    return result


def _has_a_new_session(vm: Interpreter, agent: Runnable) -> bool:
    key = agent.session.key if agent.session else None
    is_fresh = any(x.made and x.made.entry == describing.entry(vm) for x in made_from(key))
    earlier = (each.agent.session for each in vm.noted(Held))
    return is_fresh and not any(each and each.key == key for each in earlier)


def _note_answers(vm: Interpreter, call: Call) -> bool:
    """Returns whether the prompt of a call answers interrupts."""
    prompts = [each for each in call.values if not isinstance(each, agents.Tool)][:1]
    blocks = (each for each in agents.listed(vm, call.at, *prompts) if isinstance(each, Dict))
    replies = [x for each in blocks for x in alternatives(each.slots.get("interruptResponse"))]
    for reply in replies:
        if isinstance(reply, Dict) and "response" in reply.slots:
            place = unconditional_place(vm, call.at)
            value = describing.describe(vm, reply.slots["response"])
            fact = Resume(where(vm, place), FRAMEWORK, describing.situation(vm), value, True)
            vm.events.append(Answered(place, fact))
    return any(each is not None for each in replies)


@METHODS.handles("invoke_async")
def _invoke(vm: Interpreter, call: Call, agent: Runnable, /, *given: Value, **rest: Value) -> Value:
    start = len(vm.events)
    return Awaitable(_run(vm, call, agent, "invoke_async"), vm.events[start:], call.at)


@METHODS.handles("stream_async")
def _stream(vm: Interpreter, call: Call, agent: Runnable, /, *given: Value, **rest: Value) -> Value:
    return _run(vm, call, agent, "stream_async")


@METHODS.handles("as_tool")
def _as_tool(vm: Interpreter, call: Call, agent: Runnable, /, **options: Value) -> Value:
    kind = "lasting tool" if options.get("preserve_context") is True else "tool"
    place, name = unconditional_place(vm, call.at), agents.text_of(options.get("name"))
    return agents.Tool(FRAMEWORK, place, members=[agent], kind=kind, name=name)
