"""What a langgraph.json says."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

from wflint.facts import Where
from wflint.facts.serving import Served
from wflint.facts.unknowns import NotFollowed, UnreadableFile
from wflint.findings import Location
from wflint.source.file import Site, SourceFile, Unreadable

NAME = "langgraph.json"
_JAVASCRIPT = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")

Resolve: TypeAlias = Callable[[str, str], str | None]


def dependencies(path: str, content: bytes) -> list[str]:
    """The folders that the platform installs."""
    try:
        listed = _entry(content, "dependencies", list)
    except Unreadable:
        return []
    local = (each for each in listed if isinstance(each, str) and each.startswith("."))
    return [_beside(path, each) for each in local if "\0" not in each]


def facts_in(
    folders: Iterable[str], read: Callable[[str], bytes | None], resolve: Resolve
) -> Iterator[Served | NotFollowed | UnreadableFile]:
    for path in sorted(os.path.join(folder, NAME) for folder in folders):
        if (content := read(path)) is not None:
            yield from _facts(path, content, resolve)


def _facts(
    path: str, content: bytes, resolve: Resolve
) -> Iterator[Served | NotFollowed | UnreadableFile]:
    """A graph is given as `FILE:NAME` or `MODULE:NAME`, alone or under the key `path`."""
    import json  # A project without workflows does not pay for it.

    try:
        graphs = _entry(content, "graphs", dict)
        file = SourceFile(Path(path), content.decode(json.detect_encoding(content)))
    except Unreadable as error:
        at = Location(Path(path), error.line, error.column, error.line, error.column + 1)
        yield UnreadableFile(Where(at, (), at.path), str(error))
        return
    for graph_id, entry in graphs.items():
        target = str(entry.get("path") if isinstance(entry, dict) else entry)
        module, _, name = target.rpartition(":")
        if module.endswith(_JAVASCRIPT):
            continue
        start = max(0, file.text.find(target))
        at = Site(file, start, min(start + len(target), len(file.text))).location()
        where = Where(at, (), file.path)
        is_file = "/" in module or module.endswith(".py")
        found = _beside(path, module) if is_file else module and resolve(path, module)
        if found and name and os.path.isfile(found):
            yield Served(where, Path(found), name, graph_id)
        else:
            reason = f"`{target}` names no variable in a file of the project"
            yield NotFollowed(where, f'the served graph "{graph_id}"', reason, at)


def _entry(content: bytes, key: str, kind: type) -> Any:
    """Raises `Unreadable`."""
    import json

    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        raise Unreadable(f"it is not JSON: {error.msg}", error.lineno, error.colno) from None
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"it is not JSON: {error}") from None
    value = document.get(key, kind()) if isinstance(document, dict) else None
    if not isinstance(value, kind):
        raise Unreadable(f'it has no {"object" if kind is dict else "list"} "{key}"')
    return value


def _beside(path: str, name: str) -> str:
    return os.path.abspath(os.path.join(os.path.dirname(path), name))
