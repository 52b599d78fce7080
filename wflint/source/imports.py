"""Finds the file that an import means."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

_INIT = f"{os.sep}__init__.py"

CHANGES_AN_IMPORT = "<changes an import>"
"""In the index, the word for a statement that stores into something of another module's."""
COMMON_NAMES = frozenset({"agents"})
"""A framework has this name, and so do many projects' own modules, which come first for the
names that they define."""


def module_name(path: str) -> str:
    """The word by which a module is imported."""
    folder, name = os.path.split(path)
    return os.path.basename(folder) if name == "__init__.py" else name.removesuffix(".py")


class Resolver:
    """Resolves imports against the project's roots and a file's surroundings, never `sys.path`.

    A module is named by its file, or by its folder if it is a namespace package. `listing` gives
    the names in a folder, and `roots` the further import roots of the files in a folder. The
    dotted `packages` are taken to be installed, even if the project has a folder of that name.
    """

    def __init__(
        self,
        listing: Callable[[str], Collection[str]],
        roots: Callable[[str], Sequence[str]],
        packages: Collection[str],
    ) -> None:
        self._listing = listing
        self._extra_roots = roots
        self._installed = {package.partition(".")[0] for package in packages} - COMMON_NAMES
        self._resolved: dict[tuple[str, str], str | None] = {}
        self._found: dict[tuple[str, str], str | None] = {}
        self._top_level: dict[str, dict[str, list[str]]] = {}
        self._packages: dict[str, str | None] = {}
        self._roots: dict[str, list[str]] = {}

    def resolve(self, importer: str, module: str) -> str | None:
        """The project's module that `module`, with any leading dots, means in `importer`."""
        key = importer.rpartition(os.sep)[0] or os.sep, module
        if key not in self._resolved:
            self._resolved[key] = self._resolve(*key)
        return self._resolved[key]

    def _resolve(self, folder: str, module: str) -> str | None:
        name = module.lstrip(".")
        parts = name.split(".") if name else []
        if name == module:
            known = self._top_level.setdefault(folder, {})
            first = parts.pop(0)
            if first not in known:
                known[first] = self._find_top_level(folder, first)
            # In `agent/agent.py`, `agent.graph` can only mean the folder and not the file.
            return next(filter(None, (self._below(each, parts) for each in known[first])), None)
        for _ in range(len(module) - len(name) - 1):
            folder = os.path.dirname(folder)
        return self._below(self._package(folder), parts)

    def submodule(self, package: str, name: str) -> str | None:
        folder = _folder_of_package(package)
        return folder and self._find_in(folder, name)

    def _below(self, module: str | None, parts: Sequence[str]) -> str | None:
        for part in parts:
            module = module and self.submodule(module, part)
        return module

    def _find_top_level(self, folder: str, name: str) -> list[str]:
        """The modules that it may be, the likeliest first."""
        if name in self._installed:
            return []
        roots = self._roots_for(folder)
        # Nothing marks the root of a namespace package but the import itself.
        enclosing, separator, _ = f"{folder}{os.sep}".rpartition(f"{os.sep}{name}{os.sep}")
        if separator:
            roots = [*roots, enclosing or os.sep]
        found = [module for root in roots if (module := self._find_in(root, name))]
        return sorted(found, key=lambda module: not module.endswith(".py"))

    def _roots_for(self, folder: str) -> list[str]:
        if folder not in self._roots:
            root = folder
            # A folder that no import can name is no package, whatever stray file it has.
            while "__init__.py" in self._listing(root) and os.path.basename(root).isidentifier():
                root = os.path.dirname(root)
            self._roots[folder] = [root, *self._extra_roots(folder)]
        return self._roots[folder]

    def _find_in(self, folder: str, name: str) -> str | None:
        if (folder, name) not in self._found:
            self._found[folder, name] = self._look_in(folder, name)
        return self._found[folder, name]

    def _look_in(self, folder: str, name: str) -> str | None:
        names = self._listing(folder)
        package = self._package(os.path.join(folder, name)) if name in names else None
        if f"{name}.py" in names and not (package and package.endswith(".py")):
            return os.path.join(folder, f"{name}.py")
        return package

    def _package(self, folder: str) -> str | None:
        if folder not in self._packages:
            target = _without_loop(folder)
            if "__init__.py" in (names := self._listing(target)):
                target = os.path.join(target, "__init__.py")
            self._packages[folder] = target if names else None
        return self._packages[folder]


def _without_loop(folder: str) -> str:
    """A link to a folder around it is that folder, or each import would find a new module."""
    if os.path.islink(folder):
        target = os.path.realpath(folder)
        for outer in Path(folder).parents:
            if os.path.realpath(outer) == target:
                return str(outer)
    return folder


def _folder_of_package(module: str) -> str | None:
    """Where a module's submodules are; None for a plain file."""
    if module.endswith(_INIT):
        return module.removesuffix(_INIT) or os.sep
    return None if module.endswith(".py") else module
