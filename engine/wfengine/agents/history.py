"""A conversation as pydantic-ai's messages. A turn parses only what is new since the last."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_ai import ModelMessage, ModelMessagesTypeAdapter, ModelResponse, ToolCallPart

from wfengine.agents.api_keys import redact
from wfengine.errors import Refused
from wfengine.running.gates import ToolCall
from wfengine.running.values import fingerprint
from wfengine.store.conversations import Conversation, Version

_EDITS = "wfengine_edited_arguments"
_MOST_CACHED = 256
_MOST_CACHED_BYTES = 32 << 20


class _Parsed(NamedTuple):
    version: Version
    messages: list[ModelMessage]


_cache: dict[Path, _Parsed] = {}
"""The most recently used is last."""
_cache_lock = threading.Lock()


class History:
    """Raises `Refused` if the file is damaged."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._edits: Mapping[str, Any] = {}
        with _cache_lock:
            cached = _cache.pop(conversation.path, None)
        self.messages: list[ModelMessage] = []
        if (
            cached
            and len(cached.messages) == conversation.length
            and cached.version == conversation.version()
        ):
            self.messages = cached.messages
        else:
            self._parse(conversation.read())

    def require_waiting(self, shown: Sequence[ToolCall]) -> None:
        """Calls are run from the conversation, but only the log's copy of them has a checksum."""
        replies = (each for each in reversed(self.messages) if isinstance(each, ModelResponse))
        waiting = {
            fingerprint([call.tool_call_id, call.tool_name, call.args_as_dict()])
            for call in next(replies, ModelResponse([])).tool_calls
        }
        for call in shown:
            if fingerprint([call.id, call.name, call.arguments]) not in waiting:
                raise Refused(
                    f"{self._conversation.path} is damaged: it no longer holds the call {call}"
                )

    def edit_calls(self, edits: Mapping[str, Any]) -> None:
        """Gives the waiting calls other arguments, so that the model sees what was really run."""
        self._edits = edits
        self._apply(edits)

    def append(self, added: Sequence[ModelMessage], api_keys: Sequence[str]) -> None:
        if self._edits:  # The file is only ever appended to, so the next message holds the edits.
            first, *rest = added
            added = [
                replace(first, metadata={**(first.metadata or {}), _EDITS: self._edits}),
                *rest,
            ]
        lines = [
            redact(api_keys, ModelMessagesTypeAdapter.dump_json([each])[1:-1]) for each in added
        ]
        self._conversation.append(lines)
        self._parse(lines)  # The next turn must see what any other process would read.
        self.keep_for_next_turn()

    def keep_for_next_turn(self) -> None:
        if version := self._conversation.version():
            _remember(self._conversation.path, _Parsed(version, self.messages))

    def _parse(self, lines: Sequence[bytes]) -> None:
        try:
            messages = ModelMessagesTypeAdapter.validate_json(b"[%b]" % b",".join(lines))
        except ValidationError as error:
            fault = error.errors()[0]["msg"]
            raise Refused(f"{self._conversation.path} is damaged: {fault}") from None
        for message in messages:
            self._apply((message.metadata or {}).get(_EDITS))
            self.messages.append(message)

    def _apply(self, edits: Mapping[str, Any] | None) -> None:
        if not edits:
            return
        for index in reversed(range(len(self.messages))):
            if isinstance(response := self.messages[index], ModelResponse):
                parts = [
                    replace(part, args=edits[part.tool_call_id])
                    if isinstance(part, ToolCallPart) and part.tool_call_id in edits
                    else part
                    for part in response.parts
                ]
                self.messages[index] = replace(response, parts=parts)
                return


def _remember(path: Path, parsed: _Parsed) -> None:
    with _cache_lock:
        _cache[path] = parsed
        size = sum(each.version.size for each in _cache.values())
        while len(_cache) > _MOST_CACHED or (size > _MOST_CACHED_BYTES and len(_cache) > 1):
            size -= _cache.pop(next(iter(_cache))).version.size
