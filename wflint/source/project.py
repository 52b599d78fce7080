"""The files of a project: reads them, and finds the file that an import means."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING, NamedTuple

from wflint.source.file import MAX_BYTES, SourceFile, Unreadable
from wflint.source.triage import Signs, Triage

if TYPE_CHECKING:
    from wflint.source import syntax

_ENGINE = "wfengine"
_SMALL_BYTES = 3_000
_LARGE_BYTES = 30_000
_PARSED_CHARACTERS_KEPT = 2_000_000
_INIT = f"{os.sep}__init__.py"

# Starts with a literal, which `re` finds many times faster than the start of a line.
_IMPORT = re.compile(rb"import\b[ \t]*(\([^)]{0,10000}|(?:[^\r\n#;\\]+|\\(?:\r\n?|\n))*)")
_FROM = re.compile(rb"from[ \t]*([.\w\x80-\xff]+)[ \t]*(?:\\(?:\r\n?|\n)[ \t]*)?\Z")
_NAME = re.compile(rb"#.*|\bas\s+\w+|([.\w\x80-\xff]+|\*)")


def as_bytes(content: bytes | str) -> bytes:
    """For searching, which needs no more than the ASCII to be right."""
    return content.encode(errors="replace") if isinstance(content, str) else content


class Continuity(NamedTuple):
    """For a process that checks again and again."""

    trees: "dict[str, syntax.Module]"
    """By path, the last parse. It is used again while the file's text is the same."""
    on_read: Callable[[str], None]
    """Told of each file and folder just before it is read."""


class Files:
    """Reads and parses each file once. `buffers` stand in for what is on disk."""

    def __init__(
        self, buffers: Mapping[Path, bytes | str], continuity: Continuity | None = None
    ) -> None:
        self._continuity = continuity
        self._buffers = {str(path): content for path, content in buffers.items()}
        self._given: dict[str, bytes | str] = {}
        self._sources: dict[str, SourceFile] = {}
        self._parsed: dict[str, syntax.Module | Unreadable] = {}
        self._parsed_characters = 0
        self._listings: dict[str, frozenset[str]] = {}

    def give(self, path: str, content: bytes | str) -> None:
        """Sets the content of a file that has not been decoded yet, or that differs."""
        if path in self._sources:
            try:
                if self._sources[path].text == SourceFile(Path(path), content).text:
                    return
            except Unreadable:
                pass
        self._given[path] = content
        self._sources.pop(path, None)
        self._parsed.pop(path, None)

    def read(self, path: str) -> bytes:
        """At most one byte past the limit on size."""
        self._announce(path)
        content = self._given.get(path, self._buffers.get(path))
        if content is not None:
            return as_bytes(content)
        try:
            status = os.stat(path)
            if not S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
                raise Unreadable("it is not a regular file")
            with open(path, "rb", buffering=0) as file:
                return file.read(min(status.st_size, MAX_BYTES) + 1)
        except OSError as error:
            raise Unreadable(error.strerror or str(error)) from None

    def source(self, path: str) -> SourceFile:
        if path not in self._sources:
            self._announce(path)
            content = self._given.get(path) or self._buffers.get(path) or self.read(path)
            if len(content) > MAX_BYTES:
                raise Unreadable(f"it is past the limit of {MAX_BYTES:,} bytes")
            source, kept = SourceFile(Path(path), content), self._kept(path)
            self._sources[path] = kept.file if kept and kept.file.text == source.text else source
        return self._sources[path]

    def parsed(self, path: str, *, lazily: bool) -> "syntax.Module":
        module = self._parsed.pop(path, None) or self._parse(path, lazily)
        self._parsed[path] = module  # Last in the dict is most recently used.
        if isinstance(module, Unreadable):
            raise module
        return module

    def _parse(self, path: str, lazily: bool) -> "syntax.Module | Unreadable":
        from wflint.source.parse import parse  # libcst takes longer to import than a tree to scan.

        while self._parsed and self._parsed_characters > _PARSED_CHARACTERS_KEPT:
            oldest = self._parsed.pop(next(iter(self._parsed)))
            self._parsed_characters -= 0 if isinstance(oldest, Unreadable) else oldest.size
        try:
            source, kept = self.source(path), self._kept(path)
            module = kept if kept and kept.file is source else parse(source)
        except Unreadable as error:
            return error
        self._parsed_characters += module.size
        if self._continuity:
            self._continuity.trees[path] = module
        return module

    def _kept(self, path: str) -> "syntax.Module | None":
        return self._continuity.trees.get(path) if self._continuity else None

    def _announce(self, path: str) -> None:
        if self._continuity:
            self._continuity.on_read(path)

    def listing(self, folder: str) -> frozenset[str]:
        """The names in a folder. Asking the disk about each candidate is far slower."""
        if folder not in self._listings:
            self._announce(folder)
            try:
                names = os.listdir(folder)
            except OSError:
                names = []
            unsaved = (
                name for parent, name in map(os.path.split, self._buffers) if parent == folder
            )
            self._listings[folder] = frozenset((*names, *unsaved))
        return self._listings[folder]


class Project:
    """Resolves imports against `src` and a file's own surroundings, never against `sys.path`.

    A module is named by its file, or by its folder if it is a namespace package.
    """

    def __init__(self, files: Files, src: tuple[Path, ...], others: Collection[Signs]) -> None:
        self.files = files
        self._src = [str(root) for root in src]
        self._frameworks = {_ENGINE, *(name for signs in others for name in signs.packages)}
        self._triage = Triage(others, self.imports_of, self.content)
        self._top_level: dict[str, dict[str, str | None]] = {}
        self._packages: dict[str, str | None] = {}
        self._roots: dict[str, list[str]] = {}
        self._imported: dict[str, tuple[str, ...]] = {}
        self._framework_users: set[str] = set()
        self._reaches: dict[str, bool] = {}

    def parsed(self, path: str) -> "syntax.Module":
        """Every function of a wfengine workflow's file is run, so that is parsed whole."""
        return self.files.parsed(path, lazily=not self.reaches_engine(path))

    def resolve(self, importer: str, module: str) -> str | None:
        """The project's module that `module`, with any leading dots, means in `importer`."""
        return self._resolve(os.path.dirname(importer), module)

    def _resolve(self, folder: str, module: str) -> str | None:
        name = module.lstrip(".")
        parts = name.split(".") if name else []
        if name == module:
            known = self._top_level.setdefault(folder, {})
            first = parts.pop(0)
            if first not in known:
                known[first] = self._find_top_level(folder, first)
            found = known[first]
        else:
            for _ in range(len(module) - len(name) - 1):
                folder = os.path.dirname(folder)
            found = self._package(folder)
        for part in parts:
            found = found and self.submodule(found, part)
        return found

    def submodule(self, package: str, name: str) -> str | None:
        folder = _folder_of_package(package)
        return folder and self._find_in(folder, name)

    def may_hold_workflow(self, path: str, own_content: bytes | None = None) -> bool:
        """Whether the file is worth checking."""
        return self.reaches_engine(path, own_content) or any(
            self._triage.suspects(path, own_content)
        )

    def suspect_names(self, path: str) -> set[str]:
        """The functions and methods that another framework's rules could find fault with."""
        return {name for each in self._triage.suspects(path) for name in each.names | each.members}

    def may_lead_to_workflow(self, path: str) -> bool:
        """Whether the file is worth reading for one that imports it."""
        return self.reaches_engine(path) or self._triage.leads_to_seed(path)

    def names_leading_to_seed(self, path: str) -> set[str]:
        """The words in the file that mark a sign of a fault, or that lead to one."""
        return self._triage.names_leading_to_seed(path)

    def may_have_outline(self, path: str) -> bool:
        """A workflow that gives no rule cause to look at it can still be drawn."""
        return self.may_lead_to_workflow(path) or path in self._framework_users

    def is_small(self, path: str) -> bool:
        """As a module of names and settings is, which costs little to read."""
        return len(self.content(path)) < _SMALL_BYTES

    def is_large(self, path: str) -> bool:
        return len(self.content(path)) > _LARGE_BYTES

    def reaches_engine(self, path: str, own_content: bytes | None = None) -> bool:
        """Whether the file names wfengine, or its imports lead to one that does."""
        if own_content is not None:
            self._reaches.pop(path, None)
            self._search(path, own_content)
        importer_of: dict[str, str | None] = {path: None}
        pending = [path]
        for current in pending:
            if current not in self._imported:
                self._search(current, self.content(current))
            reaches = self._reaches.get(current)
            if reaches:
                witness: str | None = current
                while witness:
                    self._reaches[witness] = True
                    witness = importer_of[witness]
                return True
            for imported in self._imported[current] if reaches is None else ():
                if imported not in importer_of:
                    importer_of[imported] = current
                    pending.append(imported)
        self._reaches.update(dict.fromkeys(pending, False))
        return False

    def has_searched(self, path: str) -> bool:
        return path in self._imported

    def imports_of(self, path: str) -> tuple[str, ...]:
        """The project's modules that a file takes from, once it has been searched."""
        return self._imported.get(path, ())

    def content(self, path: str) -> bytes:
        """Empty if the file cannot be read."""
        try:
            return self.files.read(path)
        except Unreadable:
            return b""

    def _search(self, path: str, content: bytes) -> None:
        # A workflow saved as UTF-16 must be found, so that the user is told of its encoding.
        content = content.replace(b"\0", b"")
        if _ENGINE.encode() in content:
            self._reaches[path] = True
        imported = set(self._imports(os.path.dirname(path), content))
        self._imported[path] = tuple(sorted(imported - self._frameworks))
        if imported & self._frameworks:
            self._framework_users.add(path)
        self._triage.note(path, content, imported & self._frameworks)

    def _imports(self, folder: str, content: bytes) -> Iterator[str]:
        """The frameworks that a file imports, and a superset of the modules that it takes from."""
        for statement in _IMPORT.finditer(content):
            start = statement.start()
            source = _FROM.search(content, max(0, start - 200), start)
            package = source and self._resolve(folder, source[1].decode(errors="replace"))
            if source and not package:
                yield from self._frameworks & {
                    source[1].partition(b".")[0].decode(errors="replace")
                }
                continue
            if package and _folder_of_package(package) is None:
                yield package
                continue
            for match in filter(None, _NAME.findall(statement[1])):
                name = match.decode(errors="replace")
                if package:
                    yield self.submodule(package, name) or package
                    continue
                # `import a.b` binds `a`, so the names of both are within reach.
                for each in {name, name.partition(".")[0]}:
                    if each in self._frameworks:
                        yield each
                    elif each and (found := self._resolve(folder, each)):
                        yield found

    def _find_top_level(self, folder: str, name: str) -> str | None:
        if name in self._frameworks:
            return None
        roots = self._roots_for(folder)
        # Nothing marks the root of a namespace package but the import itself.
        enclosing, separator, _ = f"{folder}{os.sep}".rpartition(f"{os.sep}{name}{os.sep}")
        if separator:
            roots = [*roots, enclosing or os.sep]
        found = [module for root in roots if (module := self._find_in(root, name))]
        return min(found, key=lambda module: not module.endswith(".py"), default=None)

    def _roots_for(self, folder: str) -> list[str]:
        if folder not in self._roots:
            root = folder
            while "__init__.py" in self.files.listing(root) and os.path.dirname(root) != root:
                root = os.path.dirname(root)
            self._roots[folder] = [root, *self._src]
        return self._roots[folder]

    def _find_in(self, folder: str, name: str) -> str | None:
        names = self.files.listing(folder)
        package = self._package(os.path.join(folder, name)) if name in names else None
        if f"{name}.py" in names and not (package and package.endswith(".py")):
            return os.path.join(folder, f"{name}.py")
        return package

    def _package(self, folder: str) -> str | None:
        if folder not in self._packages:
            target = _without_loop(folder)
            if "__init__.py" in (names := self.files.listing(target)):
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
