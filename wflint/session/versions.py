"""The versions of frameworks that a folder's lock file, requirements or pyproject.toml allow."""

import codecs
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from wflint.facts import Where
from wflint.facts.versions import Version
from wflint.findings import Location
from wflint.session.disk import Disk

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
# Tools write these two lines together, and a lock file takes long to parse.
_LOCKED = re.compile(r'\nname = "([^"]+)"\r?\nversion = "([^"]+)"')
_PIPENVS_LOCK = "Pipfile.lock"
_REQUIREMENTS = (".in", ".txt")
_REQUIRED = re.compile(r"\s*([\w.-]+)\s*(?:\[[^]]*\])?([^;#]*)")
_INCLUDED = re.compile(r"^\s*(?:-[cr]|--constraint|--requirement)[\s=]*([^\s#]+)", re.MULTILINE)
_BOUND = re.compile(r"(===?|~=|<=?|\^|~|^)\s*(\d{1,9}(?:\.\d{1,9})*)")


def versions_in(disk: Disk, folder: str, packages: Collection[str]) -> tuple[Version, ...]:
    """The first file that bounds a package decides. Of its bounds, the highest counts."""
    wanted = set(map(normalised, packages))
    found: dict[str, Version] = {}
    for path, text in _with_includes(disk, _files(disk, folder)):
        at = Location(Path(path), 1, 1, 1, 2)
        own = [
            Version(Where(at, (), at.path), Path(folder), package, *bound)
            for name, allowed in _entries(os.path.basename(path), text)
            if (package := normalised(name)) in wanted and (bound := _upper_bound(allowed))
        ]
        found = {each.package: each for each in sorted(own, key=lambda each: each.below)} | found
    return tuple(found.values())


def _files(disk: Disk, folder: str) -> Iterator[str]:
    yield from (os.path.join(folder, name) for name in (*_LOCKS, _PIPENVS_LOCK))
    for inside, pattern in (("", "requirements*.txt"), ("requirements", "*.txt")):
        disk.watch(os.path.join(folder, inside))
        yield from map(str, sorted(Path(folder, inside).glob(pattern), key=lambda each: each.stem))
    yield os.path.join(folder, "pyproject.toml")


def _with_includes(disk: Disk, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each file once, with its text. Those that a file of requirements names come next to it."""
    pending, seen = list(paths), set[str]()
    while pending:
        path = os.path.normpath(pending.pop(0))
        content = None if path in seen else disk.read(path)
        seen.add(path)
        if isinstance(content, bytes):
            yield path, (text := _decoded(content))
            named = _INCLUDED.findall(text) if path.endswith(_REQUIREMENTS) else ()
            own = (each for each in named if each.endswith(_REQUIREMENTS) and "\0" not in each)
            pending[:0] = (os.path.join(os.path.dirname(path), each) for each in own)


def _decoded(content: bytes) -> str:
    """PowerShell saves the output of `pip freeze` as UTF-16."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")


def _entries(file_name: str, text: str) -> list[tuple[str, str]]:
    """Each package with the versions that are allowed."""
    if file_name in _LOCKS:
        return _LOCKED.findall(text)
    if file_name == _PIPENVS_LOCK:
        return _locked_by_pipenv(text)
    lines = text.splitlines()
    if not file_name.endswith(_REQUIREMENTS):
        lines = _dependencies("\n".join(lines))
    return [(found[1], found[2]) for found in map(_REQUIRED.match, lines) if found]


def _locked_by_pipenv(text: str) -> list[tuple[str, str]]:
    import json

    try:
        entries = json.loads(text)["default"].items()
        return [(name, str(entry.get("version", ""))) for name, entry in entries]
    except (ValueError, RecursionError, AttributeError, LookupError, TypeError):
        return []


def _dependencies(pyproject: str) -> list[str]:
    import tomli

    try:
        document = tomli.loads(pyproject)
        poetry = document.get("tool", {}).get("poetry", {}).get("dependencies", {})
        return [
            *map(str, document.get("project", {}).get("dependencies", ())),
            *(
                f"{name} {entry.get('version', '') if isinstance(entry, dict) else entry}"
                for name, entry in poetry.items()
            ),
        ]
    except (ValueError, RecursionError, AttributeError, TypeError):
        return []


def _upper_bound(allowed: str) -> tuple[str, tuple[int, ...]] | None:
    """In words, and as the first release that is ruled out. None if the newest may be used."""
    allowed = allowed.partition("--")[0].strip(" \t()\\")
    bounds = []
    for clause in allowed.split(",") if "|" not in allowed else ():
        if match := _BOUND.match(clause.strip()):
            numbers = tuple(map(int, match[2].split(".")))
            bounds.append(_first_ruled_out(match[1], numbers, is_series="*" in clause))
    return (allowed.lstrip("= "), min(bounds)) if bounds else None


def _first_ruled_out(
    operator: str, numbers: tuple[int, ...], *, is_series: bool
) -> tuple[int, ...]:
    release = (*numbers, 0, 0)[:3]
    if operator == "<":
        return release
    kept = {
        "~=": numbers[:-1] or numbers,
        "~": numbers[:2],
        "^": numbers[: 1 if numbers[0] else 2],
    }.get(operator, numbers if is_series else release)
    return (*kept[:-1], kept[-1] + 1, 0, 0)[:3]


def normalised(name: str) -> str:
    """Also turns the package `google.adk` into the name that it is installed by."""
    return re.sub(r"[-_.]+", "-", name).lower()
