"""Says which logs are worth reading. It is derived from them, and may be removed at any time.

A run is marked before its log changes, and settled once it has stopped. So the row of a stopped
run can be trusted, and any other sends its reader to the log, whatever process was killed when.
"""

import contextlib
import functools
import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from wfengine.errors import NotFound, Refused
from wfengine.running.runs import Status
from wfengine.running.state import RunState
from wfengine.store.database import Database
from wfengine.store.folders import Folder, Folders
from wfengine.store.log import Log, now

_SCHEMA = """
CREATE TABLE IF NOT EXISTS runs (
    folder TEXT PRIMARY KEY, workflow TEXT, version TEXT, created_at REAL,
    status TEXT, due_at REAL, has_questions INTEGER, size INTEGER
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_age ON runs (created_at);
CREATE INDEX IF NOT EXISTS by_status ON runs (status, created_at);
CREATE INDEX IF NOT EXISTS by_due_at ON runs (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS unreadable ON runs (folder) WHERE workflow = '';
CREATE TABLE IF NOT EXISTS store (id INTEGER PRIMARY KEY, modified INTEGER, is_listed INTEGER);
INSERT OR IGNORE INTO store VALUES (1, 0, 0);
"""
_REPLACE = "REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_ADD = "INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_BATCH = 500
_YOUNG_SECONDS = 10


class _Row(NamedTuple):
    folder: str
    workflow: str = ""
    """As JSON, like `version`, since SQLite does not take every string. Empty if unreadable."""
    version: str = ""
    created_at: float = 0.0
    status: str = Status.CRASHED
    due_at: float | None = None
    has_questions: bool = False
    size: int = -1
    """Of the log that the row was made from."""

    @classmethod
    def marked(cls, folder: Folder, state: RunState) -> "_Row":
        flow = json.dumps(state.workflow), json.dumps(state.version)
        return cls(folder.path.name, *flow, state.created.get("at", 0), Status.IN_PROGRESS, now())

    @classmethod
    def settled(cls, folder: Folder, state: RunState, size: int) -> "_Row":
        row = cls.marked(folder, state)
        if state.status is Status.IN_PROGRESS or folder.has_unlogged_cancel(state):
            return row._replace(due_at=min(state.updated_at, now()))
        has_questions = bool(state.questions.open_ids)
        return row._replace(
            status=state.status, due_at=state.due_at(), has_questions=has_questions, size=size
        )


class Index:
    """Writers keep it up only if it exists, and it is made by the first who needs it."""

    def __init__(self, root: Path) -> None:
        self._folders = Folders(root, "run")
        self._root = root
        self._database = Database(root / "index", _SCHEMA)
        self._has_checked_logs = False

    @staticmethod
    def of(root: Path) -> "Index":
        """One for the process, since a web handler may well make a runner for each request."""
        return _index_of(root, os.getpid())

    def mark(self, folder: Folder, state: RunState) -> None:
        if self._database.exists():
            self._database.execute(_REPLACE, _Row.marked(folder, state))

    def settle(self, folder: Folder, state: RunState, log: Log) -> None:
        """For a run that has stopped. If it fails, the row is merely left marked."""
        if self._database.exists():
            with contextlib.suppress(Refused, OSError), folder.guarded():
                if not log.has_news():
                    self._database.execute(_REPLACE, _Row.settled(folder, state, log.size))

    @contextlib.contextmanager
    def adding(self, folder: Folder, state: RunState) -> Iterator[None]:
        """Around the making of a run's folder."""
        with self._changing_root():
            self.mark(folder, state)
            yield

    @contextlib.contextmanager
    def removing(self, folder: Folder) -> Iterator[None]:
        """Around the removal of a run's folder."""
        with self._changing_root():
            yield
            if self._database.exists():
                self._forget([folder.path.name])

    def note_unreadable(self, folder: Folder) -> None:
        """The run is not due again until a `refresh` has been able to read its log."""
        self._database.execute(_REPLACE, _Row(folder.path.name))

    def forget_if_abandoned(self, folder: Folder) -> None:
        """For a run that had not begun. If it has by now, its row stays."""
        folder.remove_if_abandoned()
        with self._database.transaction():
            self._forget([folder.path.name])

    def due(self, flows: Iterable[tuple[str, str | None]], limit: int) -> list[tuple[str, float]]:
        """The folders of these workflows' runs that may be able to go on, and since when."""
        names = [json.dumps(name) + json.dumps(version) for name, version in flows]
        return self._database.execute(
            "SELECT folder, due_at FROM runs WHERE due_at <= ?"
            f" AND workflow || version IN ({','.join('?' * len(names))}) ORDER BY due_at LIMIT ?",
            [now(), *names, limit],
        )

    def newest(self, status: Status | None, workflow: str | None, limit: int | None) -> list[str]:
        """Folders, newest first, among which are the newest `limit` runs that match."""
        self.refresh()
        settled = f"status = '{status}'" if status else "status != 'in_progress'"
        rows = {
            *self._select("status = 'in_progress'", workflow),
            *self._select(settled, workflow, limit),
        }
        return list(dict.fromkeys(folder for _, folder in sorted(rows, reverse=True)))

    def asking(self, workflow: str | None) -> list[str]:
        """Folders, among which are all the runs with open questions."""
        self.refresh()
        where = "status IN ('in_progress', 'blocked', 'crashed') AND (has_questions OR size < 0)"
        return [folder for _, folder in self._select(where, workflow)]

    def refresh(self, *, checks_logs: bool = False) -> None:
        """Finds what was changed without the index: by hand, by a power cut, by an old release."""
        [known] = self._database.execute("SELECT modified, is_listed FROM store")
        if known != (self._root.stat().st_mtime_ns, True):
            self._list_folders()
        if checks_logs or not self._has_checked_logs:
            self._check_logs("status IN ('blocked', 'crashed', 'cancelled')")
            self._has_checked_logs = True
        else:  # The cause may have passed, as when a process was short of file descriptors.
            self._check_logs("workflow = ''")

    def _select(
        self, where: str, workflow: str | None, limit: int | None = None
    ) -> list[tuple[float, str]]:
        return self._database.execute(
            f"SELECT created_at, folder FROM runs WHERE {where}"
            " AND (:workflow = 'null' OR workflow = :workflow)"
            " ORDER BY created_at DESC LIMIT :limit",
            {"workflow": json.dumps(workflow), "limit": -1 if limit is None else min(limit, 2**62)},
        )

    def _list_folders(self) -> None:
        with self._database.transaction():
            self._database.execute("UPDATE store SET modified = ?, is_listed = 0", [self._stamp()])
        known = {folder for (folder,) in self._database.execute("SELECT folder FROM runs")}
        found = set(self._folders.names())
        new = sorted(found - known)
        is_listed = True
        for start in range(0, len(new), _BATCH):
            rows = {name: self._read(name) for name in new[start : start + _BATCH]}
            is_listed &= not any(self._is_young(name) for name in rows if rows[name] is None)
            with self._database.transaction():
                for row in filter(None, rows.values()):
                    self._database.execute(_ADD, row)
        with self._database.transaction():
            self._forget(sorted(known - found))
            self._database.execute("UPDATE store SET is_listed = ?", [is_listed])

    def _is_young(self, name: str) -> bool:
        """Such a folder may be about to get its log, which would not show in the store's stamp."""
        try:
            return abs(time.time() - (self._root / name).stat().st_mtime) < _YOUNG_SECONDS
        except OSError:
            return False

    def _check_logs(self, where: str) -> None:
        for name, size in self._database.execute(f"SELECT folder, size FROM runs WHERE {where}"):
            folder = self._folders.named(name)
            with contextlib.suppress(Refused, OSError):
                if folder.log_path.stat().st_size != size:
                    log = folder.log()
                    self.settle(folder, log.load(RunState), log)

    def _read(self, name: str) -> _Row | None:
        folder = self._folders.named(name)
        log = folder.log()
        try:
            return _Row.settled(folder, log.load(RunState), log.size)
        except NotFound:
            return None
        except Refused:
            return _Row(name) if folder.has_begun else None

    def _forget(self, names: Sequence[str]) -> None:
        """Call it in a transaction, so that no folder can be made again meanwhile."""
        for name in names:
            if not (self._root / name).exists():
                self._database.execute("DELETE FROM runs WHERE folder = ?", [name])

    @contextlib.contextmanager
    def _changing_root(self) -> Iterator[None]:
        """Keeps the store's time of modification, by which `refresh` notices anyone else's work."""
        if not self._database.exists():
            yield
            return
        with self._database.transaction():
            before = self._root.stat().st_mtime_ns
            yield
            update = "UPDATE store SET modified = ? WHERE modified = ?"
            self._database.execute(update, [self._stamp(), before])

    def _stamp(self) -> int:
        # The system's own stamps are too coarse to show a change that follows within milliseconds.
        with contextlib.suppress(PermissionError):  # The store's folder is another user's.
            os.utime(self._root, ns=(time.time_ns(),) * 2)
        return self._root.stat().st_mtime_ns


@functools.lru_cache(maxsize=16)
def _index_of(root: Path, process: int) -> Index:
    """By process id too, since a forked child must not use its parent's connection."""
    return Index(root)
