"""The workers that a Dockerfile, a Procfile or gunicorn's config starts."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from wflint.facts import Where
from wflint.facts.serving import SomeWorkers, Workers
from wflint.session import gunicorn_config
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
) -> Iterator[Workers | SomeWorkers]:
    for folder in sorted(folders):
        files = filter(None, (_file(os.path.join(folder, name), read) for name in _COMMANDS))
        commands = [(file, each) for file in files for each in _last_command(file)]
        for file, command in commands:
            yield from _workers(file, command, resolve)
        is_overridden = any(_overrides_the_config(_words(each[1])) for _, each in commands)
        config = _file(os.path.join(folder, gunicorn_config.NAME), read)
        if config and not is_overridden and (workers := gunicorn_config.workers_in(config)):
            yield workers


def _file(path: str, read: Callable[[str], bytes | None]) -> SourceFile | None:
    content = read(path)
    try:
        return SourceFile(Path(path), content.decode("utf-8-sig", "replace")) if content else None
    except Unreadable:
        return None


def _last_command(file: SourceFile) -> list[re.Match[str]]:
    return list(_COMMANDS[file.path.name].finditer(file.text))[-1:]


def _workers(file: SourceFile, command: re.Match[str], resolve: Resolve) -> Iterator[Workers]:
    words = _words(command[1])
    # With `--reload`, uvicorn has one worker whatever is asked for.
    if _SERVERS.isdisjoint(map(os.path.basename, words)) or "--reload" in words:
        return
    line = " ".join(words)
    count = _WORKERS.search(line)
    modules = (resolve(str(file.path), each) for each in _APPLICATION.findall(line))
    if count and int(count[1]) > 1 and (application := next(filter(None, modules), None)):
        at = Site(file, *command.span(1)).location()
        yield Workers(Where(at, (), file.path), int(count[1]), Path(application))


def _overrides_the_config(words: list[str]) -> bool:
    """It starts another server, or names the number itself."""
    servers = _SERVERS.intersection(map(os.path.basename, words))
    return bool(servers - {"gunicorn"}) or any(e.startswith(("--workers", "-w")) for e in words)


def _words(command: str) -> list[str]:
    """Of a command for the shell or a JSON list, with those of one that is given to `sh -c`."""
    try:
        quoted = shlex.split(command.replace("\\\n", " ").replace("\\\r\n", " "), comments=True)
    except ValueError:
        return []
    return " ".join(each.replace(",", " ").strip("[] ") for each in quoted).split()
