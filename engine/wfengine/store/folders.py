"""A folder for each run or task, named by its id, with the locks that order its writers.

The lock is held for as long as a process performs the run. The guard is held for an instant,
around an append that may meet another: an answer is appended without the lock.
"""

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
from wfengine.running.runs import Status
from wfengine.running.state import RunState
from wfengine.shape import quoted
from wfengine.store.files import make_private_folder, open_private
from wfengine.store.log import AnyState, Log

ID = re.compile(r"[0-9a-f]{12}")

_NAME = re.compile(rf"{ID.pattern}|id-[0-9a-f]{{32}}")
_LOG, _LOCK, _GUARD, _CANCEL, _TRY = "events.jsonl", "lock", "guard", "cancel", "try"
_BARE = {_LOG, _LOCK, _GUARD, _CANCEL, _TRY}
_GUARD_POLL_SECONDS = 0.0002


def new_id() -> str:
    return secrets.token_hex(6)


def name_for(chosen_id: str) -> str:
    """The name of the folder of a run whose id was chosen. No prefix of an id matches it."""
    return f"id-{hashlib.sha256(chosen_id.encode(errors='surrogatepass')).hexdigest()[:32]}"


class Folder:
    def __init__(
        self, path: Path, noun: str, *, id: str | None = None, is_new: bool = False
    ) -> None:
        self.path = path
        self.id = path.name if id is None else id
        self.log_path = path / _LOG
        self._noun = noun
        self._is_new = is_new

    def make(self) -> None:
        """Its entry in the store is durable only once its log has been synced."""
        try:
            make_private_folder(self.path.parent)
            self.path.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            where = self.path.parent
            raise Refused(f"no {self._noun} can be made in {where}: {error.strerror}") from None

    def log(self) -> Log:
        return Log(self.log_path)

    def load(self, start: Callable[[Any], AnyState]) -> AnyState:
        """For a reader, which needs no lock unless it finds the first line half written."""
        log = self.log()
        try:
            return log.load(start)
        except Refused:
            if not log.is_empty:
                raise
        try:
            with self.writing() as log, self.guarded():
                return log.load(start)
        except Busy:
            raise NotFound(f"{self._noun} {self.id} is only just being made") from None

    @property
    def has_begun(self) -> bool:
        """Not while it is being made or removed, nor if a kill cut either short."""
        try:
            return bool(self.log_path.stat().st_size) or not self._names() <= _BARE
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:  # Reading it will say what is wrong.
            return True

    def has_first_line(self) -> bool:
        """Without one, not even a kill can have left anything that somebody was told of."""
        try:
            with open(self.log_path, "rb") as file:
                return file.readline().rstrip().endswith(b"}") or bool(file.read(1))
        except FileNotFoundError:
            return False
        except OSError:  # Reading it will say what is wrong.
            return True

    @property
    def is_cancel_requested(self) -> bool:
        return os.access(self._file(_CANCEL), os.F_OK)

    def request_cancel(self) -> None:
        with contextlib.suppress(FileNotFoundError):  # It is being deleted.
            self._touch(_CANCEL)

    def clear_cancel_request(self) -> None:
        (self.path / _CANCEL).unlink(missing_ok=True)

    def has_unlogged_cancel(self, state: RunState) -> bool:
        """A request that came just as the run stopped, or died, has not reached the log."""
        return state.status not in (Status.COMPLETED, Status.CANCELLED) and self.is_cancel_requested

    def has_unended_try(self) -> bool:
        """To the holder of the lock, this means that the last process to serve the run died."""
        return os.access(self._file(_TRY), os.F_OK)

    def begin_try(self) -> None:
        self._touch(_TRY)

    def end_try(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._file(_TRY))

    @contextlib.contextmanager
    def writing(self) -> Iterator[Log]:
        """Holds the lock, which the system releases if the process dies."""
        is_new, self._is_new = self._is_new, False
        with self._locked(is_new=is_new), contextlib.closing(self.log()) as log:
            if not is_new and not log.path.exists():
                self._remove_unless_begun()  # Taking the lock has made the folder again.
                raise self._deleted()
            yield log

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """Waits for the guard. Its holder must neither await nor call the user's code."""
        with contextlib.ExitStack() as stack:
            try:
                descriptor = self._open_guard()
                stack.callback(os.close, descriptor)
                filelock.lock_descriptor(descriptor, poll_interval=_GUARD_POLL_SECONDS)
                stack.callback(filelock.unlock_descriptor, descriptor)
            except FileNotFoundError:
                raise self._deleted() from None
            except OSError as error:
                raise self._unlockable(error) from None
            if not os.fstat(descriptor).st_nlink:
                raise self._deleted()
            yield

    def is_locked(self) -> bool:
        """It takes the lock for an instant, which is why `_acquire` tries again under the guard."""
        with (
            contextlib.suppress(Refused, OSError),
            open(self._file(_LOCK), "rb", buffering=0) as lock,
            self.guarded(),
        ):
            if not filelock.lock_descriptor(lock.fileno(), blocking=False):
                return True
            filelock.unlock_descriptor(lock.fileno())
        return False

    def remove(self) -> None:
        """Call it while writing. The log goes first, so that half a folder is never opened."""
        self.log_path.unlink(missing_ok=True)
        shutil.rmtree(self.path, ignore_errors=True)  # Windows keeps the lock file that is open.

    def remove_if_abandoned(self) -> None:
        """One that holds more, but no lock file, has the conversations of a run on Temporal."""
        with contextlib.suppress(Refused, OSError):
            if _LOCK in (names := self._names()) or names <= _BARE:
                with self._locked():
                    self._remove_unless_begun()

    def _remove_unless_begun(self) -> None:
        with self.guarded():
            if not self.has_begun:
                self.remove()

    def _open_guard(self) -> int:
        if os.name == "posix":
            return os.open(self.path, os.O_RDONLY)
        return open_private(self._file(_GUARD), os.O_RDWR | os.O_CREAT)  # Windows locks only files.

    def _names(self) -> set[str]:
        return set(os.listdir(self.path))

    def _file(self, name: str) -> str:
        return f"{self.path}{os.sep}{name}"

    def _touch(self, name: str) -> None:
        os.close(open_private(self._file(name), os.O_WRONLY | os.O_CREAT))

    def _deleted(self) -> NotFound:
        return NotFound(f"{self._noun} {self.id} has been deleted")

    def _unlockable(self, error: OSError) -> Refused:
        return Refused(f"{self._noun} {self.id} cannot be locked: {error.strerror}")

    @contextlib.contextmanager
    def _locked(self, *, is_new: bool = False) -> Iterator[None]:
        lock = filelock.FileLock(self._file(_LOCK), mode=0o600, thread_local=False)
        try:
            if is_new:
                self._acquire_new(lock)
            else:
                self._acquire(lock)
        except filelock.Timeout:
            raise Busy(f"{self._noun} {self.id} is running right now") from None
        except (FileNotFoundError, FileExistsError):
            raise self._deleted() from None
        except OSError as error:
            raise self._unlockable(error) from None
        try:
            yield
        finally:
            lock.release()

    def _acquire(self, lock: filelock.BaseFileLock) -> None:
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            with self.guarded():
                lock.acquire(blocking=False)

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
        folder.make()
        return folder

    def place_for(self, chosen_id: str | None) -> Folder:
        """Where the run with this id is or is to be, or else a place for one with a new id."""
        if chosen_id is None:
            return Folder(self.root / new_id(), self._noun, is_new=True)
        return self.get(chosen_id) or self._chosen(chosen_id)

    def named(self, name: str) -> Folder:
        return Folder(self.root / name, self._noun)

    def find(self, prefix: str) -> Folder:
        """By an id, or the start of one that was not chosen. No text leads outside the store."""
        matches = []
        if isinstance(prefix, str):
            if (chosen := self._chosen(prefix)).has_begun:
                return chosen
            if _NAME.fullmatch(prefix):  # A listing gives a damaged run its folder's name.
                matches = self._with_logs([prefix])
            elif re.fullmatch("[0-9a-f]{1,11}", prefix):
                matches = self._with_logs(
                    [each for each in self.names() if each.startswith(prefix)]
                )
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
        for folder in map(self.named, self.names()):
            if folder.has_begun:
                begun.append(folder)
            else:
                folder.remove_if_abandoned()
        return begun

    def names(self) -> list[str]:
        try:
            return sorted(filter(_NAME.fullmatch, os.listdir(self.root)))
        except FileNotFoundError:
            return []
        except OSError as error:
            raise Refused(f"{self.root} cannot be read: {error.strerror}") from None

    def _chosen(self, id: str) -> Folder:
        return Folder(self.root / name_for(id), self._noun, id=id)

    def _with_logs(self, names: list[str]) -> list[Folder]:
        return [folder for folder in map(self.named, names) if folder.has_begun]
