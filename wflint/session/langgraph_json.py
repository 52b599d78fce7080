"""What a langgraph.json says. One that LangGraph's platform could not read says nothing."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from wflint.facts import Where
from wflint.facts.serving import Served
from wflint.source.file import Site, SourceFile

NAME = "langgraph.json"


def dependencies(path: str, content: bytes) -> list[str]:
    """The folders that the platform installs."""
    listed = _entry(content, "dependencies", list)
    local = (each for each in listed if isinstance(each, str) and each.startswith("."))
    return [_beside(path, each) for each in local if "\0" not in each]


def served(
    path: str, content: bytes, resolve: Callable[[str, str], str | None]
) -> Iterator[Served]:
    """A graph is given as `FILE:NAME` or `MODULE:NAME`, alone or under the key `path`."""
    file = SourceFile(Path(path), content.decode(errors="replace"))
    for graph_id, entry in _entry(content, "graphs", dict).items():
        target = entry.get("path") if isinstance(entry, dict) else entry
        if not isinstance(target, str):
            continue
        module, _, name = target.rpartition(":")
        is_file = "/" in module or module.endswith(".py")
        if found := _beside(path, module) if is_file else module and resolve(path, module):
            start = max(0, file.text.find(target))
            at = Site(file, start, min(start + len(target), len(file.text))).location()
            yield Served(Where(at, (), file.path), Path(found), name, graph_id)


def _entry(content: bytes, key: str, kind: type) -> Any:
    import json

    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        return kind()
    value = document.get(key) if isinstance(document, dict) else None
    return value if isinstance(value, kind) else kind()


def _beside(path: str, name: str) -> str:
    return os.path.abspath(os.path.join(os.path.dirname(path), name))
