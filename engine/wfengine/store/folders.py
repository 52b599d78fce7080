"""A folder for each run or task, named by its id, with a lock that admits one writer."""

import contextlib
import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock

from wfengine.errors import Busy, NotFound, Refused
from wfengine.shape import quoted
from wfengine.store.files import make_private_folder
from wfengine.store.log import AnyState, Log

ID = re.compile(r"[0-9a-f]{12}")
CANCEL_FILE = "cancel"

_LOG, _LOCK = "events.jsonl", "lock"
_BARE = {_LOG, _LOCK, CANCEL_FILE}


def new_id() -> str:
    return secrets.token_hex(6)


def name_for(chosen_id: str) -> str:
    """The name of the folder of a run whose id was chosen. No prefix of an id matches it."""
    return f"id-{hashlib.sha256(chosen_id.encode(errors='surrogatepass')).hexdigest()[:32]}"


class Folder:
    def __init__(self, path: Path, noun: str, *, is_new: bool = False) -> None:
        self.path = path
        self.id = path.name
        self._noun = noun
        self._is_new = is_new

    def log(self) -> Log:
        return Log(self.path / _LOG)

    def load(self, start: Callable[[Any], AnyState]) -> AnyState:
        """For a reader, which needs no lock unless it finds the first line half written."""
        log = self.log()
        try:
            return log.load(start)
        except Refused:
            if not log.is_empty:
                raise
        try:
            with self.writing() as log:
                return log.load(start)
        except Busy:
            raise NotFound(f"{self._noun} {self.id} is only just being made") from None

    @property
    def has_begun(self) -> bool:
        """Not while it is being made or removed, nor if a kill cut either short."""
        try:
            return bool((self.path / _LOG).stat().st_size) or not self._names() <= _BARE
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:  # Reading it will say what is wrong.
            return True

    @contextlib.contextmanager
    def writing(self) -> Iterator[Log]:
        """Holds the lock, which the system releases if the process dies."""
        with self._locked(), contextlib.closing(self.log()) as log:
            if self._is_new:
                self._is_new = False
            elif not log.path.exists():
                self.remove()  # Taking the lock has made the folder again.
                raise NotFound(f"{self._noun} {self.id} has been deleted")
            yield log

    def remove(self) -> None:
        """Call it while writing. The log goes first, so that half a folder is never opened."""
        self.log().path.unlink(missing_ok=True)
        shutil.rmtree(self.path, ignore_errors=True)  # Windows keeps the lock file that is open.

    def remove_if_abandoned(self) -> None:
        """One that holds more, but no lock file, has the conversations of a run on Temporal."""
        with contextlib.suppress(Refused, OSError):
            if _LOCK in (names := self._names()) or names <= _BARE:
                with self._locked():
                    if not self.has_begun:
                        self.remove()

    def _names(self) -> set[str]:
        return set(os.listdir(self.path))

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        lock = filelock.FileLock(self.path / _LOCK, mode=0o600, thread_local=False)
        try:
            if self._is_new:
                self._acquire_new(lock)
            else:
                lock.acquire(blocking=False)
        except filelock.Timeout:
            raise Busy(f"{self._noun} {self.id} is running right now") from None
        except (FileNotFoundError, FileExistsError):
            raise NotFound(f"{self._noun} {self.id} has been deleted") from None
        except OSError as error:
            raise Refused(f"{self._noun} {self.id} cannot be locked: {error.strerror}") from None
        try:
            yield
        finally:
            lock.release()

    def _acquire_new(self, lock: filelock.BaseFileLock) -> None:
        """Until it is locked, a listing may take the folder for abandoned and remove it."""
        while True:
            with contextlib.suppress(FileNotFoundError, FileExistsError):
                make_private_folder(self.path)
                lock.acquire(poll_interval=0.001)
                if (self.path / _LOCK).exists():
                    self.path.chmod(0o700)  # The lock itself may have made the folder.
                    return
            lock.release()


class Folders:
    def __init__(self, root: Path, noun: str) -> None:
        self.root = root
        self._noun = noun

    def create(self) -> Folder:
        folder = Folder(self.root / new_id(), self._noun, is_new=True)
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
            raise NotFound(f"there is no {self._noun} {quoted(prefix)} in {self.root}")
        if len(matches) > 1:
            raise Refused(
                f"{quoted(prefix)} could be any of {', '.join(each.id for each in matches[:5])}"
            )
        return matches[0]

    def get(self, whole_id: str) -> Folder | None:
        found = self._with_logs([whole_id]) if ID.fullmatch(str(whole_id)) else []
        return found[0] if found else None

    def all(self) -> list[Folder]:
        """Clears away what a kill has left of folders that were being made or removed."""
        begun = []
        for folder in (Folder(self.root / each, self._noun) for each in self._ids()):
            if folder.has_begun:
                begun.append(folder)
            else:
                folder.remove_if_abandoned()
        return begun

    def _with_logs(self, ids: list[str]) -> list[Folder]:
        folders = [Folder(self.root / each, self._noun) for each in ids]
        return [folder for folder in folders if folder.has_begun]

    def _ids(self) -> list[str]:
        try:
            return sorted(filter(ID.fullmatch, os.listdir(self.root)))
        except FileNotFoundError:
            return []
        except OSError as error:
            raise Refused(f"{self.root} cannot be read: {error.strerror}") from None
