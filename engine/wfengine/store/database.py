"""A SQLite database that holds nothing of value: one that is damaged or removed starts afresh."""

import contextlib
import os
import shutil
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock

from wfengine.errors import Refused
from wfengine.store.files import make_private_folder, open_private

_BUSY_SECONDS = 30
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Database:
    """Any thread may use it. What goes wrong is raised as `Refused`."""

    def __init__(self, folder: Path, schema: str) -> None:
        self._folder = folder
        self._file = str(folder / "runs.sqlite")
        self._schema = schema
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None

    def exists(self) -> bool:
        return os.access(self._file, os.F_OK)

    def execute(self, sql: str, values: Sequence[Any] | Mapping[str, Any] = ()) -> list[Any]:
        with self._lock:
            try:
                return self._execute(sql, values)
            except (sqlite3.Error, OSError) as error:
                raise Refused(f"the index in {self._folder} cannot be used: {error}") from None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """It shuts out the writers of every process."""
        with self._lock:
            self.execute("BEGIN IMMEDIATE")
            ending = "ROLLBACK"
            try:
                yield
                ending = "COMMIT"
            finally:
                if self._connection and self._connection.in_transaction:
                    self.execute(ending)

    def _execute(self, sql: str, values: Sequence[Any] | Mapping[str, Any]) -> list[Any]:
        try:
            return self._connected().execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            if not getattr(error, "sqlite_errorname", "").startswith(_DAMAGED):
                raise
        self._close()
        shutil.rmtree(self._folder, ignore_errors=True)
        return self._connected().execute(sql, values).fetchall()

    def _connected(self) -> sqlite3.Connection:
        if self._connection and (self._connection.in_transaction or self._is_in_place()):
            return self._connection
        self._close()
        make_private_folder(self._folder)
        # SQLite does not wait for another process that is turning on the write-ahead log.
        with filelock.FileLock(self._folder / "lock", mode=0o600):
            with contextlib.suppress(FileExistsError):
                os.close(open_private(self._file, os.O_WRONLY | os.O_CREAT | os.O_EXCL))
            self._connection = sqlite3.connect(
                self._file, _BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            weakref.finalize(self, self._connection.close)
            self._connection.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {self._schema}"
            )
            self._inode = os.stat(self._file).st_ino
        return self._connection

    def _is_in_place(self) -> bool:
        try:
            return os.stat(self._file).st_ino == self._inode
        except FileNotFoundError:
            return False

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._inode = None
