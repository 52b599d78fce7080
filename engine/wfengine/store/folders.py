"""A folder for each run or task, named by its id, with a lock that admits one writer."""

import contextlib
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from wfengine.errors import Refused
from wfengine.shape import quoted
from wfengine.store.files import make_private_folder
from wfengine.store.log import Log

ID = re.compile(r"[0-9a-f]{12}")


def new_id() -> str:
    return secrets.token_hex(6)


class InUse(Refused):
    """Another writer, in this process or another, holds the folder."""


class Folder:
    def __init__(self, path: Path, noun: str) -> None:
        self.path = path
        self.id = path.name
        self._noun = noun

    def log(self) -> Log:
        return Log(self.path / "events.jsonl")

    @contextlib.contextmanager
    def writing(self) -> Iterator[Log]:
        """Holds the lock, which the system releases if the process dies."""
        lock = filelock.FileLock(self.path / "lock", mode=0o600, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise InUse(f"{self._noun} {self.id} is running right now") from None
        except OSError as error:
            raise Refused(f"{self._noun} {self.id} cannot be locked: {error.strerror}") from None
        try:
            with contextlib.closing(self.log()) as log:
                yield log
        finally:
            lock.release()

    def remove(self) -> None:
        """Call it while writing. The log goes first, so that half a folder is never opened."""
        self.log().path.unlink(missing_ok=True)
        shutil.rmtree(self.path, ignore_errors=True)  # Windows keeps the lock file that is open.


class Folders:
    def __init__(self, root: Path, noun: str) -> None:
        self.root = root
        self._noun = noun

    def create(self) -> Folder:
        folder = Folder(self.root / new_id(), self._noun)
        try:
            make_private_folder(folder.path)
        except OSError as error:
            raise Refused(f"no {self._noun} can be made in {self.root}: {error.strerror}") from None
        return folder

    def find(self, prefix: str) -> Folder:
        """By an id or the start of one. Anything else is no id, so nothing leads outside."""
        is_whole = isinstance(prefix, str) and ID.fullmatch(prefix)
        candidates = (
            [prefix]
            if is_whole
            else [each for each in self._ids() if prefix and each.startswith(str(prefix))]
        )
        matches = self._with_logs(candidates)
        if not matches:
            raise Refused(f"there is no {self._noun} {quoted(prefix)} in {self.root}")
        if len(matches) > 1:
            raise Refused(
                f"{quoted(prefix)} could be any of {', '.join(each.id for each in matches[:5])}"
            )
        return matches[0]

    def get(self, whole_id: str) -> Folder | None:
        found = self._with_logs([whole_id]) if ID.fullmatch(str(whole_id)) else []
        return found[0] if found else None

    def all(self) -> list[Folder]:
        return self._with_logs(self._ids())

    def _with_logs(self, ids: list[str]) -> list[Folder]:
        folders = [Folder(self.root / each, self._noun) for each in ids]
        return [folder for folder in folders if folder.log().path.is_file()]

    def _ids(self) -> list[str]:
        try:
            return sorted(filter(ID.fullmatch, os.listdir(self.root)))
        except FileNotFoundError:
            return []
        except OSError as error:
            raise Refused(f"{self.root} cannot be read: {error.strerror}") from None
