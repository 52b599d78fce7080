"""Files and folders that only their owner can read, and that survive a power cut."""

import errno
import os
from pathlib import Path

# What some network and FUSE file systems answer. They offer no other way to do it.
_CANNOT_SYNC_FOLDERS = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF)


def make_private_folder(folder: Path) -> None:
    """Its parents too, and the entry for each is durable."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        sync_folder(folder.parent)


def open_private(path: str | Path, flags: int) -> int:
    """An `opener` for `open`."""
    return os.open(path, flags, 0o600)


def sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder, and has no need to.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in _CANNOT_SYNC_FOLDERS:
                raise
        finally:
            os.close(descriptor)
