"""Which files and functions of a project on another framework are worth evaluating.

Nearly every file of such a project leads to the framework, and few have to do with a pause. So
code counts only if it shows a sign of one, or uses a name that leads to code that does.
"""

import functools
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from wflint.source import blocks

_NEAR = 1
_FAR = 3
_FILES_KEPT = 256
NEVER = r"(?!)"


class Signs(NamedTuple):
    """What the text shows of one kind of fault."""

    packages: tuple[str, ...]
    seed: tuple[bytes, ...]
    """A file that imports one of the packages and has all of these patterns is a seed."""
    names: str
    """The words, with spaces between, that mark the blocks of a seed where it starts."""
    own: str = ""
    """In those blocks or the ones that use them: the seed itself could be at fault."""
    near: str = NEVER
    """In a block that uses a name from a seed: it could mishandle what it gets from there."""
    far: str = NEVER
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
        self._split = functools.lru_cache(_FILES_KEPT)(blocks.split)
        self._seeds: dict[str, list[Signs]] = {}
        self._exported: dict[tuple[str, int], dict[Signs, set[str]]] = {}
        self._leading: dict[str, set[str]] = {}

    def note(self, path: str, content: bytes, packages: Collection[str]) -> None:
        """Call it for each file as it is searched, with the frameworks that it imports."""
        self._seeds.pop(path, None)
        self._leading.pop(path, None)
        for steps in range(_FAR + 1) if self._exported else ():
            self._exported.pop((path, steps), None)
        for signs in self._signs if packages else ():
            if any(name in packages for name in signs.packages) and all(
                re.search(pattern, content) for pattern in signs.seed
            ):
                self._seeds.setdefault(path, []).append(signs)

    def suspects(self, path: str, content: bytes | None = None) -> Iterator[blocks.Block]:
        """The blocks that could have a part in a fault; none if the file is not worth checking."""
        for signs, names in self._leads(path, _FAR).items() if self._seeds else ():
            content = self._read(path) if content is None else content
            found = self._using(names, content)
            patterns = [signs.far]
            if signs in self._seeds.get(path, ()):
                patterns.append(signs.own)
            if found and self._using(self._leads(path, _NEAR).get(signs, set()), content):
                patterns.append(signs.near)
            if any(re.search(pattern, block.text) for pattern in patterns for block in found):
                yield from found

    def leads_to_seed(self, path: str) -> bool:
        return bool(self._seeds and self._exports(path, _FAR))

    def names_leading_to_seed(self, path: str) -> set[str]:
        if path not in self._leading:
            names = set[str]().union(*self._leads(path, _FAR).values())
            found = self._using(names, self._read(path))
            self._leading[path] = names.union(*(each.names | each.members for each in found))
        return self._leading[path]

    def _leads(self, path: str, steps: int) -> dict[Signs, set[str]]:
        """The names that mark a seed in this file, or lead to one within `steps` imports."""
        leads = {signs: set(signs.names.split()) for signs in self._seeds.get(path, ())}
        # A package only hands on the names of its own modules, so they are no step further.
        package = path.removesuffix("__init__.py") if path.endswith("__init__.py") else os.devnull
        for imported in self._imports_of(path):
            left = steps if imported.startswith(package) and imported != path else steps - 1
            for signs, names in self._exports(imported, left).items() if left >= 0 else ():
                if (signs.near, signs.far) != (NEVER, NEVER):
                    leads.setdefault(signs, set()).update(names)
        return leads

    def _exports(self, path: str, steps: int) -> dict[Signs, set[str]]:
        if (path, steps) not in self._exported:
            exported = self._exported[path, steps] = {}
            for signs, leads in self._leads(path, steps).items():
                content = self._read(path)
                names = {name for block in self._using(leads, content) for name in block.names}
                handed_on = leads.difference(signs.names.split())
                names.update(
                    name for name in handed_on if name.encode() in content or b"import *" in content
                )
                if names:
                    exported[signs] = names
        return self._exported[path, steps]

    def _using(self, names: set[str], content: bytes) -> list[blocks.Block]:
        if not any(name.encode() in content for name in names):
            return []
        return blocks.leading_to(names, self._split(content))
