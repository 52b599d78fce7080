"""Conversations that an object or a store keeps, and the calls that add to them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.places import Place
from wflint.evaluate.state import Stack
from wflint.evaluate.values import Value
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.conversations import Turn, TurnsAtOnce, Writer
from wflint.facts.values import Data, Situation
from wflint.facts.versions import Release
from wflint.facts.workflows import Reference, Store
from wflint.frameworks import describing
from wflint.frameworks.concurrency import (
    Together,
    is_on_an_event_loop,
    is_under_lock,
    unfinished_tasks,
)
from wflint.frameworks.fresh import MemoryStore
from wflint.frameworks.pausing import unconditional_place
from wflint.source.file import Site


@dataclass(eq=False)
class Conversation(Model):
    framework: str
    noun: str
    """What the framework calls the object."""
    at: Site
    memory: MemoryStore | None = None
    """Set if the object itself holds the messages."""
    key: Data | None = None
    key_name: str = "session_id"
    address: tuple[Data, ...] = ()
    """All else that tells where the messages are stored."""
    cleared_by: str = ""
    """The name of the method that empties it."""
    refuses_overlap: bool = False
    refuses_since: Release | None = None
    store: MemoryStore | None = None
    """Set if a store in memory keeps it under its key."""

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == self.cleared_by:
            note_rewritten(vm, at, self)
        return super().attribute(vm, name, at)


class Spoken(NamedTuple):
    """A call adds to a conversation."""

    place: Place
    conversation: Conversation
    situation: Situation
    store: Store
    may_overlap: bool
    stack: Stack
    running: Sequence["Spoken"]
    """Those of the tasks that were started before it, and that nothing has waited for."""


class Rewritten(NamedTuple):
    """The code gets at the messages, and may give each call its own."""

    place: Place
    conversation: Conversation
    situation: Situation | None = None
    """None if it may come before any call."""

    def may_precede(self, call: Situation) -> bool:
        """A handler or a button that resets a conversation is of no help to the others."""
        own = self.situation
        if own is None or own.entry.kind == "hosted":
            return True
        is_on_the_way = own.entry.kind == "function" or own.branches <= call.branches
        return own.entry == call.entry and is_on_the_way


def note_rewritten(vm: Interpreter, at: Site, conversation: Conversation) -> None:
    vm.events.append(Rewritten(unconditional_place(vm, at), conversation, describing.situation(vm)))


def note_turn(
    vm: Interpreter, at: Site, conversation: Conversation, holder: Model, *, may_overlap: bool
) -> None:
    memory = conversation.memory or conversation.store
    store = Store("durable")
    if memory:
        origin = describing.origin(vm, memory)
        store = Store("memory", origin=origin, lifetime=memory.lifetime(vm, holder))
    started = (each for task in unfinished_tasks(vm) for each in _turns_in(task.events))
    spoken = Spoken(
        unconditional_place(vm, at),
        conversation,
        describing.situation(vm),
        store,
        may_overlap and not is_under_lock(vm.enclosures),
        vm.stack,
        [each for each in started if each.stack is vm.stack],
    )
    vm.events.append(spoken)
    # A second round of a loop shows whether it is for the same conversation.
    vm.carried_over += spoken.may_overlap and bool(vm.stack.threads or is_on_an_event_loop(vm))


def turns(vm: Interpreter, framework: str) -> Iterator[Fact]:
    rewritten = vm.noted(Rewritten)
    for spoken in vm.noted(Spoken):
        conversation = spoken.conversation
        if conversation.framework != framework or not vm.is_own(spoken.place):
            continue
        resets = (each for each in rewritten if each.conversation is conversation)
        if not any(each.may_precede(spoken.situation) for each in resets):
            yield _turn(vm, spoken)
        for earlier in spoken.running:
            is_on_the_way = earlier.situation.branches <= spoken.situation.branches
            if is_on_the_way and earlier.place != spoken.place:
                arms = tuple(_writers(vm, [each], framework) for each in (earlier, spoken))
                yield TurnsAtOnce(where(vm, spoken.place), arms, is_sure=False)
    for together in vm.noted(Together):
        found = (_turns_in(member.events) for member in together.members)
        arms = tuple(filter(None, (_writers(vm, each, framework) for each in found)))
        if len(arms) > 1:
            yield TurnsAtOnce(where(vm, together.place), arms)


def _turn(vm: Interpreter, spoken: Spoken) -> Turn:
    conversation = spoken.conversation
    key = None if conversation.memory else conversation.key
    return Turn(
        where(vm, spoken.place),
        spoken.situation,
        key,
        conversation.noun if key is None else conversation.key_name,
        spoken.store,
        Reference(conversation.at.location(), ()),
        address=conversation.address,
    )


def _turns_in(events: Iterable[object]) -> list[Spoken]:
    return [each for each in events if isinstance(each, Spoken)]


def _writers(vm: Interpreter, calls: Iterable[Spoken], framework: str) -> tuple[Writer, ...]:
    own = (each for each in calls if each.conversation.framework == framework)
    return tuple(_writer(vm, each) for each in own if each.may_overlap)


def _writer(vm: Interpreter, spoken: Spoken) -> Writer:
    conversation = spoken.conversation
    is_own = conversation.memory or conversation.key is None
    return Writer(
        where(vm, spoken.place),
        conversation.noun,
        describing.number(vm, conversation) if is_own else (conversation.key, conversation.address),
        conversation.at.location(),
        conversation.refuses_overlap,
        spoken.situation,
        conversation.refuses_since,
    )
