"""Which project a file is in, which files that has, and where their imports start."""

import contextlib
import functools
import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from wflint import discovery, frameworks
from wflint.errors import UsageError
from wflint.facts.versions import Version
from wflint.session import langgraph_json
from wflint.session.disk import Disk
from wflint.session.imports import top_level_names
from wflint.session.versions import normalised, versions_in
from wflint.settings import SettingsFinder

_INSTALLED = frozenset({"site-packages", "dist-packages"})


class Project(NamedTuple):
    """Files that are checked together."""

    root: str
    paths: tuple[str, ...]
    is_skipped: bool = False
    """A search of `root` skips these files. They are checked apart, and only because they were
    named, so that naming them changes no other file's findings."""


class _Above(NamedTuple):
    """The folders around a folder, itself included, that could be the root of its project."""

    pyproject: str | None = None
    configured: str | None = None
    """The nearest with a pyproject.toml or a langgraph.json."""
    checkout: str | None = None
    package: str | None = None
    """The outermost."""


class Projects:
    def __init__(self, disk: Disk) -> None:
        self.settings = SettingsFinder()
        self._disk = disk
        self._workspaces = self.settings.workspaces
        self._above = functools.cache(self._look_above)
        self._root_of = functools.cache(self._find_root)
        self._is_an_application = functools.cache(self._imports_a_plain_folder)
        self._is_run_from_inside = functools.cache(self._imports_a_subfolder)
        self.import_roots = functools.cache(self._find_import_roots)
        self._versions = functools.cache(functools.partial(versions_in, disk))
        self._paths: dict[str, list[str]] = {}

    def find_files(self, named: Sequence[str], on_error: discovery.OnError) -> list[Path]:
        """As `discovery.find_files`, but the projects in a folder need no search of their own."""
        named = [_folder_if_it_serves(name) for name in named]
        found = discovery.find_files(named, self.settings, on_error)
        if len(named) == 1 and os.path.isdir(named[0]):
            top = os.path.join(os.path.abspath(named[0]), "")
            for root, paths in self._by_root(found).items():
                if os.path.join(root, "").startswith(top):
                    self._paths[root] = paths
        return found

    def of(self, named: Iterable[Path], unsaved: Iterable[Path] = ()) -> list[Project]:
        """The projects that hold the named files. Raises UsageError on bad settings."""
        projects = []
        unsaved_by_root = self._by_root(unsaved)
        for root, paths in self._by_root(named).items():
            searched = self._searched(root)
            missing = {*paths, *unsaved_by_root.get(root, ())}.difference(searched)
            # No search finds a script without the suffix, or a file that was never saved.
            skipped = {
                path
                for path in missing
                if path.endswith(discovery.SUFFIXES) and os.path.exists(path)
            }
            if named_and_skipped := skipped.intersection(paths):
                projects.append(Project(root, tuple(sorted(named_and_skipped)), is_skipped=True))
            if not skipped.issuperset(paths):
                projects.append(Project(root, tuple(sorted({*searched, *(missing - skipped)}))))
        return projects

    def root(self, path: Path) -> str:
        """A script in a folder that everything shares is a project by itself."""
        return self._root_of(os.path.dirname(path)) or str(path)

    def modelled_folders(self, root: str) -> tuple[str, ...]:
        """Those of a project that hold a framework's own source, which its front end stands for."""
        members = (root, *self._workspaces.manifest(root).members)
        return tuple(folder for member in members for folder in self._framework_in(member))

    def _framework_in(self, folder: str) -> tuple[str, ...]:
        """A folder's name alone would not do: users call theirs after the framework, too."""
        content = self._disk.read(os.path.join(folder, "pyproject.toml"))
        folders = {
            os.path.join(folder, source, *package.split("."), ""): distribution
            for name, packages in frameworks.front_ends().items()
            for package, distribution in zip(packages, frameworks.distributions(name), strict=True)
            for source in ("", "src")
        }
        return tuple(
            path
            for path, distribution in folders.items()
            if isinstance(content, bytes) and self._disk.exists(path)
            if normalised(distribution) == normalised(_distribution_name(content))
        )

    def versions(self, folder: str, *packages: str) -> tuple[Version, ...]:
        return self._versions(folder, packages)

    def _by_root(self, paths: Iterable[Path]) -> dict[str, list[str]]:
        by_root = defaultdict(list)
        for path in paths:
            by_root[self.root(path)].append(str(path))
        return by_root

    def _searched(self, root: str) -> list[str]:
        def is_inside(folder: str) -> bool:
            self._disk.watch(folder)
            return self._root_of(folder) == root

        if root not in self._paths:
            self._disk.watch(root)
            # What cannot be read is reported if it is named.
            found = (
                discovery.find_files([root], self.settings, lambda error: None, is_inside)
                if os.path.exists(root)
                else []
            )
            self._paths[root] = [str(path) for path in found]
        return self._paths[root]

    def _look_above(self, folder: str) -> _Above:
        def has(name: str) -> bool:
            return self._disk.exists(os.path.join(folder, name))

        parent, name = os.path.split(folder)
        above = self._above(parent) if name and name not in _INSTALLED else _Above()
        self._disk.watch(os.path.join(folder, ".gitignore"))
        if has("pyproject.toml"):
            above = above._replace(pyproject=folder, configured=folder)
        if has(langgraph_json.NAME):
            above = above._replace(configured=folder)
        # A home folder's checkout holds its dotfiles, not all that is below it.
        if os.path.exists(os.path.join(folder, ".git")) and not _is_shared(folder):
            above = above._replace(checkout=folder)
            self._disk.watch(os.path.join(folder, ".git", "info", "exclude"))
        if not above.package and self._is_package(folder) and not _is_shared(folder):
            above = above._replace(package=folder)
        return above

    def _is_package(self, folder: str) -> bool:
        return os.path.exists(os.path.join(folder, "__init__.py"))

    def _find_root(self, folder: str) -> str | None:
        pyproject, configured, checkout, package = self._above(folder)
        if pyproject:
            workspace = self._workspaces.outermost(pyproject)
            if self._workspaces.manifest(workspace).members:
                return workspace
        if configured or checkout:
            return configured or checkout
        outer = os.path.dirname(package) if package else folder
        if _is_shared(outer):
            return package
        around = itertools.takewhile(lambda each: not _is_shared(each), with_parents(outer))
        return next(filter(self._is_an_application, reversed(list(around))), outer)

    def _imports_a_plain_folder(self, folder: str) -> bool:
        """Whether one of its scripts imports from a folder beside it that has no `__init__.py`."""
        inner = self._subfolders(folder)
        plain = {name for name in inner if not self._is_package(os.path.join(folder, name))}
        return self._imports_any(folder, plain)

    def _imports_a_subfolder(self, package: str) -> bool:
        """Then its `__init__.py` is a stray, and its scripts are run from where they are."""
        return self._imports_any(package, self._subfolders(package) - {os.path.basename(package)})

    def _subfolders(self, folder: str) -> set[str]:
        names = self._disk.listing(folder)
        return {name for name in names if f"{name}.py" not in names and "." not in name}

    def _imports_any(self, folder: str, modules: set[str]) -> bool:
        names = sorted(self._disk.listing(folder)) if modules else ()
        scripts = (os.path.join(folder, name) for name in names if name.endswith(".py"))
        contents = map(self._disk.read, scripts)
        return any(
            not modules.isdisjoint(top_level_names(each))
            for each in contents
            if isinstance(each, bytes)
        )

    def _find_import_roots(self, folder: str) -> tuple[str, ...]:
        """Where a file in `folder` may import from, besides the folder above its own package."""
        roots: list[str] = []
        with contextlib.suppress(UsageError):  # They are reported if the folder is checked.
            roots += map(str, self.settings.for_folder(folder).src)
        pyproject, configured, _, outermost = self._above(folder)
        if root := self._root_of(folder):
            between = [folder]
            while between[-1] != root:
                between.append(os.path.dirname(between[-1]))
            roots += (each for each in between if not self._is_package(each))
        installed = [root] if root else []
        if configured:
            config = os.path.join(configured, langgraph_json.NAME)
            content = self._disk.read(config)
            if isinstance(content, bytes):
                installed += (configured, *langgraph_json.dependencies(config, content))
        if pyproject:
            installed += (pyproject, *self._workspaces.manifest(root or pyproject).members)
        for package in installed:
            manifest = self._workspaces.manifest(package)
            installed += (each for each in manifest.dependencies if each not in installed)
            roots += (*manifest.sources, os.path.join(package, "src"))
            roots += [] if self._is_package(package) else [package]
        is_inside = root and outermost and Path(outermost).is_relative_to(root)
        if outermost and is_inside and self._is_run_from_inside(outermost):
            roots.append(outermost)
        return tuple(dict.fromkeys(roots))


def _distribution_name(pyproject: bytes) -> str:
    import tomli

    try:
        return str(tomli.loads(pyproject.decode("utf-8-sig"))["project"]["name"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""


@functools.lru_cache(maxsize=1_000)
def with_parents(folder: str) -> tuple[str, ...]:
    return folder, *map(str, Path(folder).parents)


def _folder_if_it_serves(name: str) -> str:
    folder, base = os.path.split(name)
    return (folder or ".") if base == langgraph_json.NAME and os.path.isfile(name) else name


def _is_shared(folder: str) -> bool:
    """Whether unrelated things collect in a folder, as in /tmp or a home folder."""
    return folder in _shared_folders() or os.path.basename(folder) in {"", *_INSTALLED}


def _shared_folders() -> tuple[str | None, ...]:
    temporary = (os.getenv(name, "").rstrip(os.sep) for name in ("TMPDIR", "TEMP"))
    return os.path.expanduser("~"), "/tmp", "/var/tmp", "/private/tmp", *temporary
