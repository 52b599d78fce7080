"""Plain data that outlives a process. Whatever goes wrong with it costs only time."""

import contextlib
import functools
import hashlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

from wflint.session.codec import as_json, from_json

MAX_BYTES = 256 * 2**20
MAX_FILES = 4_000

_SUFFIXES = (".wflint", ".wflint-new")


class Cache:
    """A file for each name: a checksum, then JSON. Each version of the linter has its own."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._has_grown = False

    @classmethod
    def of_user(cls) -> "Cache":
        if folder := os.getenv("WFLINT_CACHE_DIR"):
            return cls(os.path.abspath(folder))

        import platformdirs

        return cls(platformdirs.user_cache_dir("wflint", appauthor=False))

    def load(self, name: str) -> Any:
        """None if nothing whole is stored."""
        path = self._path(name)
        try:
            with open(path, "rb") as file:
                checksum, content = file.readline(100).strip(), file.read()
        except OSError:
            return None
        if checksum != _checksum(path, content):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)  # The least recently used go first.
        return from_json(content)

    def store(self, name: str, data: object) -> None:
        path = self._path(name)
        draft = f"{path}.{os.urandom(8).hex()}{_SUFFIXES[1]}"
        self._has_grown = True
        # JSON refuses an integer of thousands of digits.
        with contextlib.suppress(OSError, ValueError):
            content = as_json(data).encode()
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            with open(draft, "xb") as file:
                file.write(b"%s\n%s" % (_checksum(path, content), content))
            os.replace(draft, path)

    def trim(self) -> None:
        """Deletes the least recently used of its own files, until the rest are within bounds."""
        if not self._has_grown:
            return
        self._has_grown = False
        with contextlib.suppress(OSError), os.scandir(self._folder) as entries:
            ours = [(each.stat(), each.path) for each in entries if each.name.endswith(_SUFFIXES)]
            ours.sort(key=lambda each: each[0].st_mtime_ns, reverse=True)
            size = 0
            for count, (status, path) in enumerate(ours, start=1):
                size += status.st_size
                if size > MAX_BYTES or count > MAX_FILES:
                    os.remove(path)

    def _path(self, name: str) -> str:
        digest = hashlib.sha256(_linter_digest() + os.fsencode(name)).hexdigest()
        return os.path.join(self._folder, digest[:32] + _SUFFIXES[0])


def _checksum(path: str, content: bytes) -> bytes:
    """It covers the name too, so that one entry cannot pass for another."""
    return hashlib.sha256(os.path.basename(path).encode() + content).hexdigest().encode()


@functools.cache
def _linter_digest() -> bytes:
    """Of all the code that results depend on. None of it is imported for this."""
    digest = hashlib.sha256(sys.version.encode())
    paths = [_folder_of("libcst") / "_version.py"]
    for top in (_folder_of("wflint"), _folder_of("wfengine") / "shape"):
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
            paths += (Path(folder, name) for name in sorted(names) if name.endswith(".py"))
    for path in paths:
        with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
            digest.update(file.read())
    return digest.digest()


def _folder_of(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent
