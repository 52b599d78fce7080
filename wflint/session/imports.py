"""Finds what each file may import, and so the files outside a project to index with it.

This is a search of raw bytes. It can only err toward reading more.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator

from wflint.source.imports import Resolver

# Starts with a literal, which `re` finds many times faster than the start of a line.
_IMPORT = re.compile(
    rb"import(?<!\w\wimport)\b[ \t]*(\([^)#]*(?:#.*[^)#]*)*|(?:[^\r\n#;\\]+|\\(?:\r\n?|\n))*)"
)
_FROM = re.compile(rb"from\b((?:[.\w\x80-\xff \t]++|\\(?:\r\n?|\n))++)\Z")
_LONGEST_SOURCE = 200
_NAME = re.compile(rb"#[^\r\n]*|\bas\s+\w+|([.\w\x80-\xff]+)")


def import_graph(
    paths: Iterable[str], resolver: Resolver, read: Callable[[str], bytes]
) -> dict[str, list[str]]:
    """For each of `paths` and each file that they lead to, the files that it may import."""
    graph: dict[str, list[str]] = {}
    pending = list(paths)
    for path in pending:
        if path not in graph:
            graph[path] = imported_files(path, read(path), resolver)
            pending += (each for each in graph[path] if each.endswith(".py"))
    return dict(sorted(graph.items()))


def imported_files(path: str, content: bytes, resolver: Resolver) -> list[str]:
    """With the folder of each namespace package."""
    modules = _imported(path, content, resolver)
    return sorted({each for each in modules if each})


def top_level_names(content: bytes) -> Iterator[str]:
    """The first part of each module that a file may import."""
    for source, names in _statements(content):
        yield from (each.partition(".")[0] for each in ([source] if source else names))


def _statements(content: bytes) -> Iterator[tuple[str | None, list[str]]]:
    """What follows each `from`, if there is one, and its `import`."""
    for statement in _IMPORT.finditer(content):
        start = statement.start()
        found = _FROM.search(content, max(0, start - _LONGEST_SOURCE), start)
        source = found and found[1].translate(None, b" \t\\\r\n").decode(errors="replace")
        yield source, _names(statement[1])


def _imported(path: str, content: bytes, resolver: Resolver) -> Iterator[str | None]:
    for source, names in _statements(content):
        if not source:
            for name in names:
                while name[:1].strip("."):  # `import a.b` binds `a`, so both are within reach.
                    yield resolver.resolve(path, name)
                    name = name.rpartition(".")[0]
        elif module := resolver.resolve(path, source):
            is_a_file = module.endswith(".py")
            if is_a_file or not names:  # Only a star takes more of a folder than is named.
                yield module
            if not is_a_file or _is_package(module):
                yield from (resolver.submodule(module, name) for name in names)


def _is_package(path: str) -> bool:
    return os.path.basename(path) == "__init__.py"


def _names(listed: bytes) -> list[str]:
    return [name.decode(errors="replace") for name in _NAME.findall(listed) if name]
