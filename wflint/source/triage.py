"""Which files of a project on another framework are worth parsing.

Nearly every file of such a project leads to the framework, and few have to do with a pause. So a
file counts only if it shows a sign of one, or stands a few imports from a file that does.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

_NEAR = 1
_FAR = 3


class Signs(NamedTuple):
    """Patterns to search a file's bytes for."""

    packages: tuple[str, ...]
    seed: bytes
    """In a file that imports one of the packages: it pauses, resumes or shares a key."""
    near: bytes
    """In a file that imports a seed: it could mishandle what it gets from there."""
    far: bytes
    """Likewise, a few imports away."""


class Triage:
    def __init__(
        self,
        signs: Collection[Signs],
        imports_of: Callable[[str], Iterable[str]],
        read: Callable[[str], bytes],
    ) -> None:
        self._signs = signs
        self._imports_of = imports_of
        self._read = read
        self._seeds: dict[str, list[Signs]] = {}
        self._distances: dict[str, dict[Signs, int]] = {}

    def note(self, path: str, content: bytes, packages: Collection[str]) -> None:
        """Call it for each file as it is searched, with the frameworks that it imports."""
        self._seeds.pop(path, None)
        self._distances.pop(path, None)
        for signs in self._signs if packages else ():
            if any(name in packages for name in signs.packages) and re.search(signs.seed, content):
                self._seeds.setdefault(path, []).append(signs)

    def is_worth_checking(self, path: str, content: bytes | None) -> bool:
        for signs, distance in self._nearest_seeds(path).items():
            pattern = signs.far if distance > _NEAR else b"|".join((signs.near, signs.far))
            if distance == 0 or re.search(
                pattern, self._read(path) if content is None else content
            ):
                return True
        return False

    def leads_to_seed(self, path: str) -> bool:
        return bool(self._nearest_seeds(path))

    def _nearest_seeds(self, path: str) -> dict[Signs, int]:
        if not self._seeds:
            return {}
        if path not in self._distances:
            distances: dict[Signs, int] = {}
            seen, ring = {path}, [path]
            for distance in range(_FAR + 1):
                for signs in (signs for module in ring for signs in self._seeds.get(module, ())):
                    distances.setdefault(signs, distance)
                ring = list(self._next_ring(ring, seen))
            self._distances[path] = distances
        return self._distances[path]

    def _next_ring(self, ring: list[str], seen: set[str]) -> Iterator[str]:
        """A package's `__init__` only hands names on, so it is no step further."""
        pending = list(ring)
        for module in pending:
            for imported in self._imports_of(module):
                if imported not in seen:
                    seen.add(imported)
                    yield imported
                    if imported.endswith("__init__.py") and module in ring:
                        pending.append(imported)
