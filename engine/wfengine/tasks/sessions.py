"""A task's session: a folder with a log and a conversation, like a run's."""

import contextlib
import hashlib
import os
import secrets
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

from wfengine.errors import NotFound, Refused
from wfengine.running.gates import ToolCall
from wfengine.running.task_results import Gate, TaskResult, TaskStatus
from wfengine.shape import quoted
from wfengine.store.files import make_private_folder, open_private
from wfengine.store.folders import Folder, Folders
from wfengine.store.log import Log

Entry: TypeAlias = dict[str, Any]
"""An event of a session, as it is stored. `docs/engine/tasks.md` lists the kinds and fields."""


def part_id(id: str, part: object) -> str:
    """The id of one task of an orchestrator that has `id`."""
    return f"{id}/@{part}"


class Session:
    """A session's state, derived from its events."""

    def __init__(self, created: Entry) -> None:
        self.created = created
        self.id: str = created["session"]
        self.length = 0
        """Of the conversation."""
        self.gate: Gate | None = None
        """That of the last pause, until the task ends."""
        self.signatures: dict[str, str] = {}
        self.decision: Entry | None = None
        """On `gate`. It stays while it is being carried out, or if that was cut short."""
        self.ending: Entry | None = None
        self._tokens: list[str] = []

    @classmethod
    def load_if_begun(cls, log: Log) -> "Session | None":
        """None if a kill tore the first line, and so came before the task did anything."""
        try:
            return log.load(cls)
        except Refused:
            if b"\n" in log.path.read_bytes():
                raise
            return None

    @property
    def checkpoint(self) -> TaskResult | None:
        """While there is one, the session is pinned."""
        if self.gate is None or self.decision:
            return None
        return TaskResult(
            TaskStatus.SUSPENDED if self.gate.kind == "approval" else TaskStatus.NEEDS_REVIEW,
            session_id=self.id,
            checkpoint_token=self._tokens[-1],
            checkpoint_gate=self.gate,
        )

    def apply(self, entry: Entry) -> None:
        match entry["event"]:
            case "paused":
                calls = [ToolCall(**call) for call in entry["tool_calls"]]
                self.gate = Gate(entry["kind"], calls, entry["plan"], entry.get("violation"))
                self.length, self.signatures = entry["length"], entry.get("signatures", {})
                self.decision = None
                self._tokens.append(entry["token"])
            case "decided":
                self.decision = {
                    "approve": entry["approve"],
                    "reason": entry["reason"],
                    "calls": entry.get("calls", {}),
                }
            case "completed" | "failed":
                self.gate, self.decision, self.ending = None, None, entry
            case other:
                raise ValueError(f"unknown event {other!r}")

    def new_token(self) -> str:
        """It starts with the session's id, so that it leads straight to its checkpoint."""
        return f"{self.id}-{secrets.token_hex(16)}"

    def gate_for(self, token: str) -> Gate | None:
        """None unless the token is that of the last pause, and the task has got no further."""
        return self.gate if self.gate and _is_same(self._tokens[-1], token) else None

    def has_given(self, token: str) -> bool:
        return any(_is_same(each, token) for each in self._tokens)


class Sessions:
    def __init__(self, store: Path) -> None:
        self.folders = Folders(store / "tasks", "session")

    def folder_for(self, token: str) -> Folder | None:
        return self.folders.get(token.partition("-")[0]) if isinstance(token, str) else None

    def exists(self, id: str) -> bool:
        return self.folders.get(_session_id(id)) is not None

    @contextlib.contextmanager
    def writing(self, id: str | None) -> Iterator[tuple[Folder, Log]]:
        """The session of the task with this id, made if need be, or else a new one."""
        with contextlib.ExitStack() as stack:
            while True:
                folder = self.folders.create() if id is None else self._claimed(id)
                # A listing or a release may remove the folder before it is locked.
                with contextlib.suppress(NotFound):
                    log = stack.enter_context(folder.writing())
                    break
            yield folder, log

    def require_closed(self, tokens: Iterable[str], run: str) -> None:
        """Running the step again would start a second task while the first awaits its decision."""
        for folder in filter(None, map(self.folder_for, tokens)):
            if folder.log().load(Session).checkpoint:
                raise Refused(
                    f"{run} cannot be resumed while the checkpoint of session {folder.id} is open:"
                    " decide it with resume_task first"
                )

    def checkpoints(self) -> list[TaskResult]:
        sessions = sorted(self._readable(), key=lambda session: session.created["at"])
        return [checkpoint for session in sessions if (checkpoint := session.checkpoint)]

    def release(self, id: str) -> None:
        """By a session's id, or by the id that a task or an orchestrator was given."""
        if not isinstance(id, str):
            return
        folder = self.folders.get(id) or self.folders.get(_session_id(id))
        folders = [folder] if folder else self._parts_of(id)
        with contextlib.ExitStack() as stack:
            held = []
            for folder in folders:
                with contextlib.suppress(NotFound):
                    if stack.enter_context(folder.writing()).load(Session).checkpoint:
                        raise Refused(
                            f"session {folder.id} is pinned by a checkpoint: resume it first"
                        )
                    held.append(folder)
            for folder in held:
                folder.remove()

    def _parts_of(self, id: str) -> list[Folder]:
        prefix = part_id(id, "")
        ids = (
            each.id for each in self._readable() if each.created.get("id", "").startswith(prefix)
        )
        return list(filter(None, map(self.folders.get, ids)))

    def _readable(self) -> list[Session]:
        """A session that cannot be read gets a warning, and hides no other."""
        sessions = []
        for folder in self.folders.all():
            log = folder.log()
            try:
                sessions.append(log.load(Session))
            except Refused as refusal:
                # Another process may be just starting the session, or may have just released it.
                with contextlib.suppress(FileNotFoundError):
                    if log.path.stat().st_size:
                        warnings.warn(str(refusal), RuntimeWarning, stacklevel=4)
        return sessions

    def _claimed(self, id: str) -> Folder:
        folder = Folder(self.folders.root / _session_id(id), "session")
        try:
            with contextlib.suppress(FileNotFoundError):
                make_private_folder(folder.path)
                os.close(open_private(folder.log().path, os.O_WRONLY | os.O_CREAT))
        except OSError as error:
            raise Refused(f"no session can be made in {folder.path}: {error.strerror}") from None
        return folder


def _session_id(id: object) -> str:
    if not isinstance(id, str):
        raise Refused(f"a task's id must be text, not {quoted(id)}")
    return hashlib.sha256(id.encode(errors="surrogatepass")).hexdigest()[:12]


def _is_same(token: str, other: str) -> bool:
    return secrets.compare_digest(ascii(token), ascii(other))
