"""A task's session: a folder with a log and a conversation, like a run's."""

import contextlib
import secrets
import warnings
from collections.abc import Iterable
from pathlib import Path

from wfengine.errors import Refused
from wfengine.running.gates import ToolCall
from wfengine.running.state import Entry
from wfengine.running.task_results import Gate, TaskResult, TaskStatus
from wfengine.store.folders import Folder, Folders


class Session:
    """A session's state, derived from its events."""

    def __init__(self, created: Entry) -> None:
        self.created = created
        self.id: str = created["session"]
        self.length = 0
        """Of the conversation."""
        self.checkpoint: TaskResult | None = None
        """While there is one, the session is pinned."""

    def apply(self, entry: Entry) -> None:
        match entry["event"]:
            case "paused":
                self.length = entry["length"]
                calls = [ToolCall(**call) for call in entry["tool_calls"]]
                self.checkpoint = TaskResult(
                    TaskStatus.SUSPENDED
                    if entry["kind"] == "approval"
                    else TaskStatus.NEEDS_REVIEW,
                    session_id=self.id,
                    checkpoint_token=entry["token"],
                    checkpoint_gate=Gate(entry["kind"], calls, entry["plan"]),
                )
            case "decided":
                self.checkpoint = None
            case "completed" | "failed":
                pass
            case other:
                raise ValueError(f"unknown event {other!r}")

    def new_token(self) -> str:
        """It starts with the session's id, so that it leads straight to its checkpoint."""
        return f"{self.id}-{secrets.token_hex(16)}"

    def gate_for(self, token: str) -> Gate | None:
        """None unless the session is paused on this very token."""
        if self.checkpoint is None:
            return None
        is_own = secrets.compare_digest(ascii(self.checkpoint.checkpoint_token), ascii(token))
        return self.checkpoint.checkpoint_gate if is_own else None


class Sessions:
    def __init__(self, store: Path) -> None:
        self.folders = Folders(store / "tasks", "session")

    def folder_for(self, token: str) -> Folder | None:
        return self.folders.get(token.partition("-")[0]) if isinstance(token, str) else None

    def require_closed(self, tokens: Iterable[str], run: str) -> None:
        """Running the step again would start a second task while the first awaits its decision."""
        for folder in filter(None, map(self.folder_for, tokens)):
            if folder.log().load(Session).checkpoint:
                raise Refused(
                    f"{run} cannot be resumed while the checkpoint of session {folder.id} is open:"
                    " decide it with resume_task first"
                )

    def checkpoints(self) -> list[TaskResult]:
        """A session that cannot be read gets a warning, and hides no other's token."""
        sessions = []
        for folder in self.folders.all():
            log = folder.log()
            try:
                sessions.append(log.load(Session))
            except Refused as refusal:
                # Another process may be just starting the session, or may have just released it.
                with contextlib.suppress(FileNotFoundError):
                    if log.path.stat().st_size:
                        warnings.warn(str(refusal), RuntimeWarning, stacklevel=3)
        sessions.sort(key=lambda session: session.created["at"])
        return [session.checkpoint for session in sessions if session.checkpoint]

    def release(self, session_id: str) -> None:
        if folder := self.folders.get(session_id):
            with folder.writing() as log:
                if log.load(Session).checkpoint:
                    raise Refused(f"session {folder.id} is pinned by a checkpoint: resume it first")
                folder.remove()
