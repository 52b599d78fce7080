"""The workers that a Dockerfile or a Procfile starts."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from wflint.facts import Where
from wflint.facts.serving import Workers
from wflint.session.langgraph_json import Resolve
from wflint.source.file import Site, SourceFile, Unreadable

# The last of these in a file is the one that counts.
_COMMANDS = {
    "Dockerfile": re.compile(r"(?im)^[ \t]*(?:CMD|ENTRYPOINT)[ \t]+((?:.*\\\r?\n)*.*\S)"),
    "Procfile": re.compile(r"(?m)^web:[ \t]*(.*\S)"),
}
_SERVERS = frozenset({"granian", "gunicorn", "hypercorn", "uvicorn"})
_WORKERS = re.compile(r"(?<!\S)(?:--workers[= ]|-w ?)(\d{1,6})(?!\S)")
_APPLICATION = re.compile(r"(?<!\S)([^\W\d][\w.]*):[^\W\d]")


def facts_in(
    folders: Iterable[str], read: Callable[[str], bytes | None], resolve: Resolve
) -> Iterator[Workers]:
    for path in sorted(os.path.join(folder, name) for folder in folders for name in _COMMANDS):
        if content := read(path):
            try:
                file = SourceFile(Path(path), content.decode("utf-8-sig", errors="replace"))
            except Unreadable:
                continue
            yield from _workers(file, resolve)


def _workers(file: SourceFile, resolve: Resolve) -> Iterator[Workers]:
    for command in list(_COMMANDS[file.path.name].finditer(file.text))[-1:]:
        words = _words(command[1])
        # With `--reload`, uvicorn has one worker whatever is asked for.
        if _SERVERS.isdisjoint(map(os.path.basename, words)) or "--reload" in words:
            continue
        line = " ".join(words)
        count = _WORKERS.search(line)
        modules = (resolve(str(file.path), each) for each in _APPLICATION.findall(line))
        if count and int(count[1]) > 1 and (application := next(filter(None, modules), None)):
            at = Site(file, *command.span(1)).location()
            yield Workers(Where(at, (), file.path), int(count[1]), Path(application))


def _words(command: str) -> list[str]:
    """Of a command for the shell or a JSON list, with those of one that is given to `sh -c`."""
    try:
        quoted = shlex.split(command.replace("\\\n", " ").replace("\\\r\n", " "), comments=True)
    except ValueError:
        return []
    return " ".join(each.replace(",", " ").strip("[] ") for each in quoted).split()
