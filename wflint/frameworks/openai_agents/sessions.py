"""Sessions, which keep a conversation under an id."""

import functools
from collections.abc import Callable

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Instance
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.values import Value
from wflint.frameworks.describing import describe
from wflint.frameworks.fresh import MemoryStore
from wflint.frameworks.histories import is_a_global
from wflint.frameworks.pausing import unconditional_place
from wflint.frameworks.sessions import Conversation, Rewritten

FRAMEWORK = "openai-agents"

TABLE = Table()

_EXTENSIONS = {
    "AdvancedSQLiteSession": "advanced_sqlite",
    "AsyncSQLiteSession": "async_sqlite",
    "DaprSession": "dapr",
    "EncryptedSession": "encrypt",
    "MongoDBSession": "mongodb",
    "RedisSession": "redis",
    "SQLAlchemySession": "sqlalchemy",
}
_BUILT_IN = {
    "OpenAIConversationsSession": "openai_conversations",
    "OpenAIResponsesCompactionSession": "openai_responses_compaction",
    "SQLiteSession": "sqlite",
}
NAMES = frozenset({*_EXTENSIONS, *_BUILT_IN})

_session = functools.partial(Conversation, FRAMEWORK, "session", cleared_by="clear_session")


def _stored(name: str) -> Native:
    def make(
        vm: Interpreter, call: Call, /, session_id: Value, *given: Value, **options: Value
    ) -> Value:
        made = _session(call.at, key=describe(vm, session_id))
        path = next(iter(given), options.get("db_path", call.more_named or ":memory:"))
        if "SQLite" in name and path == ":memory:":
            made.memory = MemoryStore(vm, call.at)
        kind = name.rpartition(".")[2]
        values = (kind, *given, *(options[each] for each in sorted(options)), call.more_named)
        made.address = tuple(describe(vm, each) for each in values)
        return made

    return Native(name, make)


def on_a_server(
    vm: Interpreter, call: Call, /, conversation_id: Value = None, **options: Value
) -> Conversation:
    if conversation_id is None:  # The object makes one when it is first used, and keeps to it.
        return _session(call.at, MemoryStore(vm, call.at))
    key = describe(vm, conversation_id)
    return _session(call.at, key=key, key_name="conversation_id")


def _wrapper(
    vm: Interpreter,
    call: Call,
    /,
    session_id: Value,
    underlying_session: Value,
    *given: Value,
    **options: Value,
) -> Value:
    return underlying_session


def model_of(vm: Interpreter, session: Value) -> Value:
    """One object of the project's own class is one conversation, wherever it keeps that."""
    if not (isinstance(session, Instance) and session.has("add_items")):
        return session
    if (model_of, session) not in vm.memo:
        vm.memo[model_of, session] = made = _session(session.cls.whole)
        if not is_a_global(vm, session):  # It may be one user's.
            vm.events.append(Rewritten(unconditional_place(vm, made.at), made))
    conversation: Conversation = vm.memo[model_of, session]
    return conversation


_HANDLERS: dict[str, Callable[..., Value]] = {
    "EncryptedSession": _wrapper,
    "OpenAIConversationsSession": on_a_server,
    "OpenAIResponsesCompactionSession": _wrapper,
}
for _name, _module in (_EXTENSIONS | _BUILT_IN).items():
    _package = "agents.memory" if _name in _BUILT_IN else "agents.extensions.memory"
    for _owner in ("agents", _package, f"{_package}.{_module}_session"):
        _qualified = f"{_owner}.{_name}"
        if _name in _HANDLERS:
            TABLE[_qualified] = Native(_qualified, _HANDLERS[_name])
        else:
            _makers = ("", ".from_address", ".from_uri", ".from_url")
            TABLE.update({f"{_qualified}{each}": _stored(_qualified) for each in _makers})
