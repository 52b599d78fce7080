"""Which definitions are to be visited again, since something that they read has changed."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeAlias

from wflint.index.summary import Summary

Key: TypeAlias = tuple[str, int]
"""A file, and the position of a definition in its summary."""


class Agenda:
    def __init__(self, summaries: Mapping[str, Summary]) -> None:
        self.current: Key = ("", 0)
        self.readers: dict[Hashable, set[Key]] = defaultdict(set)
        self.idle: dict[str, set[str]] = defaultdict(set)
        """By file, the uses that have no marks for now. Most never have any."""
        self._summaries = summaries
        self._waiting: dict[Hashable, list[tuple[str, str]]] = defaultdict(list)
        self._users: dict[str, dict[str, list[int]]] = {}
        self._pending: set[Key] = set()

    def __iter__(self) -> Iterator[Key]:
        """In a fixed order, until none is left."""
        while self._pending:
            batch, self._pending = self._pending, set()
            for self.current in sorted(batch):
                self._pending.discard(self.current)
                yield self.current

    def add(self, keys: Iterable[Key]) -> None:
        self._pending.update(keys)

    def add_file(self, path: str) -> None:
        self.idle[path].clear()
        self.add((path, position) for position in range(len(self._summaries[path]["definitions"])))

    def reads(self, what: Hashable) -> None:
        self.readers[what].add(self.current)

    def leave_idle(self, path: str, use: str, until: Iterable[Hashable]) -> None:
        """No definition of the file need look at the use until one of these changes."""
        self.idle[path].add(use)
        for what in until:
            self._waiting[what].append((path, use))

    def changed(self, what: Hashable) -> None:
        self.add(self.readers.get(what, ()))
        for path, use in self._waiting.pop(what, ()):
            if use in self.idle[path]:
                self.idle[path].remove(use)
                self.add((path, position) for position in self._users_in(path)[use])

    def _users_in(self, path: str) -> dict[str, list[int]]:
        if path not in self._users:
            users = self._users[path] = defaultdict(list)
            for position, definition in enumerate(self._summaries[path]["definitions"]):
                for use in definition["uses"]:
                    users[use].append(position)
        return self._users[path]
