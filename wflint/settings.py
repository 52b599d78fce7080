"""`[tool.wflint]`, from the pyproject.toml nearest to each file, or from its workspace's."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from wflint.effects import NamedCalls
from wflint.errors import UsageError
from wflint.findings import SEVERITIES
from wflint.patterns import Patterns
from wflint.selection import Selection, known_prefixes
from wflint.text import display_path
from wflint.workspaces import Workspaces

_KEYS = [
    "extend-effects",
    "extend-harmless",
    "select",
    "extend-select",
    "ignore",
    "per-file-ignores",
    "exclude",
    "src",
    "baseline",
    "fail-on",
]


class Settings(NamedTuple):
    """One project's settings. The defaults are those of a file outside any project."""

    selection: Selection = Selection()
    per_file_ignores: tuple[tuple[Patterns, tuple[str, ...]], ...] = ()
    exclude: Patterns | None = None
    src: tuple[Path, ...] = ()
    named_calls: NamedCalls = NamedCalls()
    baseline: Path | None = None
    fail_on: str = "warning"
    folder: Path | None = None
    """That of the pyproject.toml."""

    def ignored_in(self, path: Path) -> tuple[str, ...]:
        """The code prefixes that `per-file-ignores` turns off in a file."""
        return tuple(
            code for files, codes in self.per_file_ignores if files.covers(path) for code in codes
        )

    def exclude_below(self, named: Path) -> Patterns | None:
        """`exclude`, unless the user has overruled it by naming a path that it covers."""
        return None if self.exclude is None or self.exclude.covers(named) else self.exclude


class SettingsFinder:
    """Looks settings up by folder, reading each pyproject.toml once."""

    def __init__(self) -> None:
        self.workspaces = Workspaces()
        self._by_folder: dict[str, Settings] = {}

    def for_folder(self, folder: str) -> Settings:
        """The settings of the files in an absolute `folder`. Raises UsageError if they are bad."""
        passed = []
        while folder not in self._by_folder:
            passed.append(folder)
            pyproject = os.path.join(folder, "pyproject.toml")
            parent = os.path.dirname(folder)
            if os.path.isfile(pyproject):
                self._by_folder[folder] = self._load(Path(pyproject))
            elif parent == folder:
                self._by_folder[folder] = Settings()
            else:
                folder = parent
        settings = self._by_folder[folder]
        self._by_folder.update(dict.fromkeys(passed, settings))
        return settings

    def for_file(self, path: Path) -> Settings:
        return self.for_folder(os.path.dirname(path))

    def _load(self, pyproject: Path) -> Settings:
        folder = pyproject.parent
        try:
            table = _read_table(pyproject)
            own = _parse(table or {}, folder)
        except UsageError as error:
            raise UsageError(f"{display_path(pyproject)}: {error}") from None
        if table is None and (workspace := self.workspaces.parent_of(str(folder))):
            inherited = self.for_folder(workspace)
            return inherited._replace(src=(*own.src, *inherited.src))
        return own


def _read_table(pyproject: Path) -> Mapping[str, object] | None:
    try:
        text = pyproject.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(error.strerror) from None
    except UnicodeDecodeError:
        raise UsageError("not UTF-8, which TOML requires") from None
    # Besides saving time, this lets a template or another tool's broken test data pass.
    if "wflint" not in text:
        return None

    import tomli

    try:
        document = tomli.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"invalid TOML: {error}") from None
    table = _table("tool", document.get("tool", {})).get("wflint")
    return None if table is None else _table("tool.wflint", table)


def _parse(table: Mapping[str, object], root: Path) -> Settings:
    for key in table:
        if key not in _KEYS:
            raise UsageError.unknown("[tool.wflint] key", key, _KEYS)
    per_file = _table("per-file-ignores", table.get("per-file-ignores", {}))
    exclude = _strings("exclude", table.get("exclude", []))
    return Settings(
        selection=Selection(
            select=_codes("select", table["select"]) if "select" in table else None,
            extend_select=_codes("extend-select", table.get("extend-select", [])),
            ignore=_codes("ignore", table.get("ignore", [])),
        ),
        per_file_ignores=tuple(
            (_patterns(root, [pattern]), _codes(f"per-file-ignores.{pattern}", codes))
            for pattern, codes in per_file.items()
        ),
        named_calls=NamedCalls(
            _calls("extend-effects", table.get("extend-effects", [])),
            _calls("extend-harmless", table.get("extend-harmless", [])),
        ),
        exclude=_patterns(root, exclude) if exclude else None,
        src=_roots(root, table["src"]) if "src" in table else (root, root / "src"),
        baseline=_file(root, "baseline", table["baseline"]) if "baseline" in table else None,
        fail_on=_severity(table.get("fail-on", "warning")),
        folder=root,
    )


def _table(key: str, value: object) -> Mapping[str, object]:
    if not isinstance(value, dict):
        raise UsageError(f'"{key}" must be a table')
    return value


def _strings(key: str, value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise UsageError(f'"{key}" must be a list of strings')
    return value


def _file(root: Path, key: str, value: object) -> Path:
    if not isinstance(value, str) or not value or "\0" in value:
        raise UsageError(f'"{key}" must be the path of a file')
    return Path(os.path.abspath(root / value))


def _severity(value: object) -> str:
    if value not in SEVERITIES:
        raise UsageError('"fail-on" must be "warning" or "error"')
    return str(value)


def _codes(key: str, value: object) -> tuple[str, ...]:
    prefixes = _strings(key, value)
    return known_prefixes(prefixes) if prefixes else ()


def _calls(key: str, value: object) -> tuple[str, ...]:
    names = _strings(key, value)
    for name in names:
        if not re.fullmatch(r"[\w*]+(\(\))?(\.[\w*]+(\(\))?)*", name):
            raise UsageError(f'"{key}" lists "{name}", which is not a name like "acme.mail.send"')
    return tuple(names)


def _patterns(root: Path, patterns: list[str]) -> Patterns:
    # "./build" is a natural thing to write, and matches nothing in .gitignore syntax.
    return Patterns(root, (text[1:] if text.startswith("./") else text for text in patterns))


def _roots(root: Path, value: object) -> tuple[Path, ...]:
    folders = _strings("src", value)
    for folder in folders:
        # A misspelt root would leave imports unresolved and the run silently clean.
        if not os.path.isdir(root / folder):
            raise UsageError(f'"src" names "{folder}", which is not a folder')
    return tuple(Path(os.path.abspath(root / folder)) for folder in folders)
