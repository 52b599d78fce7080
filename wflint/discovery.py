"""Which files a run checks."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from wflint.errors import UsageError
from wflint.git import Checkout
from wflint.patterns import Patterns
from wflint.settings import SettingsFinder

_SKIPPED_FOLDERS = frozenset(
    {".bzr", ".git", ".hg", ".svn"}
    | {".direnv", ".eggs", ".nox", ".tox", ".venv", "__pypackages__", "site-packages"}
    | {".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache", "__pycache__"}
    | {"node_modules"}
)
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
SUFFIXES = (".py", ".ipynb")

OnError = Callable[[OSError], None]


def find_files(
    named: Iterable[str],
    settings: SettingsFinder,
    on_error: OnError,
    may_enter: Callable[[str], bool] = lambda folder: True,
) -> list[Path]:
    """The named files and the Python files and notebooks in the named folders: absolute, each once.

    A named path is checked even if it would be skipped. `on_error` hears of what cannot be read.
    """
    found: dict[str, str] = {}
    for name in named:
        try:
            os.stat(name)
        except OSError as error:
            raise UsageError(f"{name}: {error.strerror}") from None
        root, real_root = os.path.abspath(name), os.path.realpath(name)
        if not os.path.isdir(root):
            found.setdefault(real_root, root)
            continue
        for entry in _walk(Path(root), settings, on_error, may_enter):
            if entry.is_symlink():
                found.setdefault(os.path.realpath(entry), entry.path)
            else:
                # A file takes over from a link to it, since its imports start where it really is.
                below = entry.path.removeprefix(root).lstrip(os.sep)
                found[os.path.join(real_root, below)] = entry.path
    return [Path(path) for path in sorted(found.values())]


def is_excluded(path: Path, named: Path, settings: SettingsFinder) -> bool:
    """Whether `exclude` keeps a search of `named` from reaching the file `path` inside it."""
    folders = path.parents[: len(path.parts) - len(named.parts)]
    # Outermost first, so that an excluded project's own settings are never read.
    excludes = (settings.for_folder(str(f)).exclude_below(named) for f in reversed(folders))
    return any(exclude and exclude.covers(path) for exclude in excludes)


def _walk(
    root: Path, settings: SettingsFinder, on_error: OnError, may_enter: Callable[[str], bool]
) -> Iterator[os.DirEntry[str]]:
    top = str(root)
    pending = [(top, _inherited_ignores(root, on_error))]
    while pending:
        folder, ignores = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            on_error(error)
            continue
        if folder != top and not _ENVIRONMENT_MARKS.isdisjoint(entries):
            continue
        if ".git" in entries:
            ignores = _ignores_of_checkout(Path(folder), on_error)
        if ".gitignore" in entries:
            own = _read_ignores(Path(folder), on_error)
            ignores = ignores._replace(patterns=(*own, *ignores.patterns))
        exclude = settings.for_folder(folder).exclude_below(root)
        for name, entry in entries.items():
            # Links to folders are not followed, as in git, so there can be no loop.
            is_folder = entry.is_dir(follow_symlinks=False)
            wanted = name not in _SKIPPED_FOLDERS if is_folder else _is_python_file(entry)
            if not wanted:
                continue
            is_ignored = ignores.cover(entry.path, name, is_folder)
            if is_ignored and not (ignores.checkout and ignores.checkout.tracks(entry.path)):
                continue
            if exclude and exclude.verdict(entry.path, name, is_folder):
                continue
            if not is_folder:
                yield entry
            elif may_enter(entry.path):
                pending.append((entry.path, ignores._replace(is_all=is_ignored)))


def _is_python_file(entry: os.DirEntry[str]) -> bool:
    # Unlike the entry's own method, isfile does not raise on a link to itself.
    return entry.name.endswith(SUFFIXES) and (
        os.path.isfile(entry) if entry.is_symlink() else entry.is_file()
    )


class _Ignores(NamedTuple):
    """What git leaves out of one folder."""

    patterns: tuple[Patterns, ...] = ()
    """From the nearest file outward. The first with a verdict decides."""
    checkout: Checkout | None = None
    is_all: bool = False
    """The folder itself is ignored, and is searched only for what is tracked."""

    def cover(self, path: str, name: str, is_folder: bool) -> bool:
        for patterns in () if self.is_all else self.patterns:
            verdict = patterns.verdict(path, name, is_folder)
            if verdict is not None:
                return verdict
        return self.is_all


def _ignores_of_checkout(top: Path, on_error: OnError) -> _Ignores:
    checkout = Checkout(top)
    return _Ignores(tuple(_read_ignores(top, on_error, checkout.exclude_file)), checkout)


def _inherited_ignores(root: Path, on_error: OnError) -> _Ignores:
    """The ignore files between `root` and the top of its repository, unless they ignore `root`."""
    found: list[Patterns] = []
    for folder in root.parents:
        found += _read_ignores(folder, on_error)
        if os.path.exists(folder / ".git"):
            own, checkout, _ = _ignores_of_checkout(folder, on_error)
            return _Ignores(
                tuple(each for each in (*found, *own) if not each.covers(root)), checkout
            )
    return _Ignores()


def _read_ignores(folder: Path, on_error: OnError, path: Path | None = None) -> list[Patterns]:
    path = path or folder / ".gitignore"
    if not os.path.isfile(path):
        return []
    try:
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        on_error(error)
        return []
    return [Patterns(folder, text.split("\n"))]
