"""What a pyproject.toml says of other folders: uv's and Poetry's members and path dependencies."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

_MAY_NAME_A_FOLDER = re.compile(r"workspace|\b(?:path|from)\W*=")


class Manifest(NamedTuple):
    """Folders are absolute."""

    members: tuple[str, ...] = ()
    """The packages below this one that are developed with it."""
    dependencies: tuple[str, ...] = ()
    """The packages that it installs from a folder."""
    sources: tuple[str, ...] = ()
    """Where its own packages are, if it says."""


class Workspaces:
    """Reads each pyproject.toml once. One that cannot be understood names no folder."""

    def __init__(self) -> None:
        self._manifests: dict[str, Manifest] = {}

    def manifest(self, folder: str) -> Manifest:
        if folder not in self._manifests:
            self._manifests[folder] = _manifest(folder, _tools(folder))
        return self._manifests[folder]

    def parent_of(self, member: str) -> str | None:
        """The workspace that lists the folder `member`."""
        folder = member
        while folder != (folder := os.path.dirname(folder)):
            if member in self.manifest(folder).members:
                return folder
        return None

    def outermost(self, folder: str) -> str:
        """The workspace that `folder` is part of, or else itself."""
        parent = self.parent_of(folder)
        return self.outermost(parent) if parent else folder


def _tools(folder: str) -> object:
    path = os.path.join(folder, "pyproject.toml")
    if not os.path.isfile(path):
        return None
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        if not _MAY_NAME_A_FOLDER.search(text):
            return None

        import tomli

        return tomli.loads(text).get("tool")
    except (OSError, ValueError, RecursionError):
        return None


def _manifest(folder: str, tools: object) -> Manifest:
    def matching(key: str) -> set[str]:
        patterns = _strings(tools, "uv", "workspace", key)
        matches = (glob.glob(each, root_dir=folder, recursive=True) for each in patterns)
        return {path for names in matches for path in _absolute(folder, names)}

    tables = (
        ("uv", "sources"),
        ("poetry", "dependencies"),
        ("poetry", "dev-dependencies"),
        ("poetry", "group", "*", "dependencies"),
    )
    paths = (path for table in tables for path in _strings(tools, *table, "*", "path"))
    dependencies = _absolute(folder, paths)
    below = {path for path in dependencies if path.startswith(os.path.join(folder, ""))}
    return Manifest(
        tuple(sorted((matching("members") | below) - matching("exclude") - {folder})),
        dependencies,
        _absolute(folder, _strings(tools, "poetry", "packages", "from")),
    )


def _strings(value: Any, *keys: str) -> Iterator[str]:
    """The strings under a path of keys. `*` is every key, and a list stands for its items."""
    if isinstance(value, list):
        for item in value:
            yield from _strings(item, *keys)
    elif isinstance(value, Mapping) and keys:
        inner = list(value.values()) if keys[0] == "*" else value.get(keys[0])
        yield from _strings(inner, *keys[1:])
    elif isinstance(value, str) and not keys and "\0" not in value:
        yield value


def _absolute(folder: str, names: Iterable[str]) -> tuple[str, ...]:
    return tuple(os.path.abspath(os.path.join(folder, name)) for name in names)
