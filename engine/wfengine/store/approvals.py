"""A file for each approved tool call: made before the call, so that none runs twice."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from wfengine.running.port import StoreFailed
from wfengine.store.files import make_private_folder, open_private, sync_folder

_running: set[Path] = set()
"""The calls that a thread of this process is making."""
_unwritten: dict[Path, bytes] = {}
"""The results that the disk would not take, for a later attempt in this process."""


class CallRecord:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._kept: bytes | None = None

    @property
    def is_claimed(self) -> bool:
        return self._path.exists()

    @property
    def is_running(self) -> bool:
        return self._path in _running

    def claim(self) -> bool:
        """True for exactly one caller, ever, in any process."""
        try:
            make_private_folder(self._path.parent)
            os.close(open_private(self._path, os.O_WRONLY | os.O_CREAT | os.O_EXCL))
        except FileExistsError:
            return False
        except OSError as error:
            raise self._failure(error) from error
        try:
            sync_folder(self._path.parent)
        except OSError as error:
            self._path.unlink()  # The call is not made, so a later attempt may make it.
            raise self._failure(error) from error
        return True

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        _running.add(self._path)
        try:
            yield
        finally:
            _running.discard(self._path)

    def keep(self, result: bytes) -> None:
        """Never fails, since the result may yet reach the model and the conversation."""
        if result == self._kept:
            return
        try:
            with open(self._path, "r+b") as file:
                file.write(result)
                file.truncate()
                file.flush()
                os.fsync(file.fileno())
        except FileNotFoundError:
            return  # The run was deleted while its tool ran.
        except OSError:
            _unwritten[self._path] = result
        else:
            self._kept = result
            _unwritten.pop(self._path, None)

    def result(self) -> bytes:
        """Empty or torn if the call did not finish."""
        if unwritten := _unwritten.get(self._path):
            self.keep(unwritten)
            return unwritten
        return self._path.read_bytes()

    def _failure(self, error: OSError) -> StoreFailed:
        return StoreFailed(f"{self._path} cannot be written: {error.strerror}")


class CallRecords:
    """The calls of one decision. A model may use a call's id again in a later one."""

    def __init__(self, folder: Path, decision: str) -> None:
        self._folder = folder / "approvals"
        self._decision = decision

    def of(self, call_id: str) -> CallRecord:
        digest = hashlib.sha256(json.dumps([self._decision, call_id]).encode()).hexdigest()
        return CallRecord(self._folder / f"{digest[:32]}.json")
