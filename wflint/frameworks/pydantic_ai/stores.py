"""Conversation stores. A run adds to one if it is given what was loaded, and its result saved."""

from dataclasses import dataclass

from wflint.evaluate.arguments import Call
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Table
from wflint.evaluate.reachable import influences_on
from wflint.evaluate.sources import Source
from wflint.evaluate.values import Value
from wflint.frameworks.agents import hand_over
from wflint.frameworks.describing import describe
from wflint.frameworks.fresh import MemoryStore
from wflint.frameworks.sessions import Conversation, note_turn
from wflint.source.file import Site

FRAMEWORK = "pydantic-ai"
STORE = "InMemoryConversationStore"

TABLE = Table()
_OF_STORES = Table()


@dataclass(eq=False)
class _Store(Model):
    memory: MemoryStore

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in _OF_STORES:
            return Method(_OF_STORES[name], self)
        return super().attribute(vm, name, at)


class _Loaded(Source):
    __slots__ = ("conversation",)

    def __init__(self, conversation: Conversation) -> None:
        super().__init__("conversation", conversation.at)
        self.conversation = conversation


@TABLE.handles(f"pydantic_ai.{STORE}", f"pydantic_ai.conversation_store.{STORE}")
def _store(vm: Interpreter, call: Call) -> Value:
    return _Store(MemoryStore(vm, call.at))


@_OF_STORES.handles("load")
def _load(
    vm: Interpreter, call: Call, store: _Store, /, conversation_id: Value, **options: Value
) -> Value:
    conversation = Conversation(FRAMEWORK, "conversation", call.at, refuses_overlap=True)
    conversation.key, conversation.key_name = describe(vm, conversation_id), "conversation_id"
    conversation.address = (describe(vm, store),)
    conversation.store = store.memory
    return vm.tracked(_Loaded(conversation), "is a stored conversation")


@_OF_STORES.handles("save")
def _save(
    vm: Interpreter, call: Call, store: _Store, /, conversation: Value, **options: Value
) -> Value:
    if "scope" not in options:
        loaded = (each for each in influences_on(conversation) if isinstance(each, _Loaded))
        for each in sorted(loaded, key=lambda each: each.order)[-1:]:
            note_turn(vm, call.at, each.conversation, store, may_overlap=True)
    return hand_over(vm, call, f"pydantic_ai.{STORE}().save")
