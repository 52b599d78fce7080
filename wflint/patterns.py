"""Path patterns in .gitignore syntax, for ignore files and settings alike."""

import fnmatch
import functools
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_WILDCARD = re.compile(r"[*?\[]")
# What fnmatch reads differently from git.
_GIT_ONLY = re.compile(r"\\|\[[\^\[]")


class _Pattern(NamedTuple):
    text: str
    negated: bool
    folders_only: bool
    name: str
    """A glob that the last part of every matching path fits."""


class Patterns:
    """The patterns of one file, relative to the folder `base`.

    Nearly every entry of a tree is ruled out by its name alone, so pathspec, which is slow to
    import and tries patterns one by one, is asked only about the few that remain.
    """

    def __init__(self, base: Path, lines: Iterable[str]) -> None:
        self._base = base
        self._prefix = os.path.join(base, "")
        self._patterns = [_parse(line) for line in lines if line.strip() and line[0] != "#"]
        names = {pattern.name for pattern in self._patterns}
        globs = set(filter(_WILDCARD.search, names))
        self._plain_names = names - globs
        self._glob_names = re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)")

    def verdict(self, path: str, name: str, is_folder: bool) -> bool | None:
        """Whether an entry below `base` is matched, matched by a `!` pattern, or neither (None)."""
        if name not in self._plain_names and not self._glob_names.match(name):
            return None
        relative = path.removeprefix(self._prefix).replace(os.sep, "/")
        for pattern in reversed(self._patterns):
            if (
                (is_folder or not pattern.folders_only)
                and fnmatch.fnmatchcase(name, pattern.name)
                and (regex := _compile(pattern.text))
                and regex.search(relative)
            ):
                return not pattern.negated
        return None

    def covers(self, path: Path) -> bool:
        """Whether `path` is matched, or lies in a folder that is."""
        if not self._patterns or not path.is_relative_to(self._base):
            return False
        depth = len(path.parts) - len(self._base.parts)
        return any(
            self.verdict(str(entry), entry.name, entry is not path or path.is_dir())
            for entry in (path, *path.parents)[:depth]
        )


def _parse(line: str) -> _Pattern:
    if not line.endswith("\\ "):
        line = line.rstrip(" ")
    text = line.removeprefix("!").removesuffix("/")
    name = "*" if _GIT_ONLY.search(text) else text.rpartition("/")[2]
    return _Pattern(text, line.startswith("!"), line.endswith("/"), name)


@functools.cache
def _compile(text: str) -> re.Pattern[str] | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    try:
        return GitIgnoreSpecPattern(text).regex
    except (ValueError, re.error):
        # To git, a malformed pattern matches nothing.
        return None
