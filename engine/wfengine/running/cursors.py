"""Which conversation each agent step has, how far it has got, and who holds which key."""

from typing import Any, NamedTuple

from wfengine.shape import AgentStep, fold_key, key_fault, quoted, safe_key


class ConversationCursor(NamedTuple):
    """Where an attempt takes up its conversation. After a pause, also what it has used."""

    key: str
    length: int
    asked: dict[str, Any] | None = None
    answer: Any = None

    @property
    def spent(self) -> dict[str, Any]:
        return self.asked["spent"] if self.asked else {"tokens": 0, "seconds": 0}


class ConversationCursors:
    """A part of a run's state. A conversation grows for others only when its step finishes."""

    def __init__(self) -> None:
        self._lengths: dict[str, int] = {}
        self._paused: dict[str, ConversationCursor] = {}
        self._spellings: dict[str, tuple[str, str]] = {}
        """By folded key: the key as it was last spelt, and by which path."""
        self._held: dict[str, str] = {}
        """The key that each unfinished execution holds."""

    def of(self, step: AgentStep[Any], path: str) -> ConversationCursor:
        key = self._held.get(path) or (f"@step-{safe_key(path)}" if step.isolated else "@main")
        return self._paused.get(path) or ConversationCursor(key, self._lengths.get(key, 0))

    def fault_in(self, key: Any, path: str) -> tuple[str, str] | None:
        """The code and message, if `path` may not have `key`."""
        if fault := key_fault(key):
            return "key.invalid", f"{quoted(path)} has an invalid resume key: {quoted(key)} {fault}"
        spelling, other = self._spellings.get(fold_key(key), (key, path))
        if spelling != key:
            fault = f"which differs only by case or Unicode form from {quoted(spelling)} of"
        elif other != path and other in self._held:
            fault = "which is held by"
        else:
            return None
        return "key.conflict", f'"{path}" wants the resume key {quoted(key)}, {fault} "{other}"'

    def hold(self, path: str, key: str) -> None:
        self._held[path] = key
        self._spellings[fold_key(key)] = key, path

    def pause(self, asked: dict[str, Any]) -> None:
        self._paused[asked["path"]] = ConversationCursor(**asked["conversation"], asked=asked)

    def answer(self, path: str, answer: Any) -> None:
        self._paused[path] = self._paused[path]._replace(answer=answer)

    def end(self, path: str, conversation: dict[str, Any] | None) -> None:
        self._held.pop(path, None)
        self._paused.pop(path, None)
        if conversation:
            self._lengths[conversation["key"]] = conversation["length"]
