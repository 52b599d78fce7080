"""Where a run stands, so that an answer costs only the work that it sets going."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from wfengine.running.basis import Digests
from wfengine.running.entries import RunEntry
from wfengine.running.scopes import RunContext, RunInfo, Scope
from wfengine.shape import AnyStep

Arrival: TypeAlias = tuple[AnyStep[Any], RunContext]

_SEGMENT = re.compile(r"[^/@#]+")


class Unfinished(Exception):
    """A node has no output yet: it is paused, it failed, or the run is draining."""


@dataclass(slots=True)
class Frame:
    """How far one execution of a workflow or construct has got."""

    scope: Scope
    parts: Sequence[Any] = ()
    """The items of a foreach, or the arms that a branch chose."""
    done: int = 0
    value: Any = None
    outputs: dict[int, Any] = field(default_factory=dict)
    stopped: dict[str, int] = field(default_factory=dict)
    """The index of each overlapping body that is unfinished, by its segment of the path."""


class Position:
    """The interpreter can take a run up from here only if every unfinished step is a question."""

    def __init__(self, info: RunInfo) -> None:
        self.info = info
        self.frames: dict[str, Frame] = {}
        """Of the constructs that have begun and not ended, by path."""
        self.waiting: dict[str, Arrival] = {}
        """The steps whose questions are pending."""
        self.digests: Digests = {}
        self.on_wake: dict[str, Callable[[], None]] = {}
        """Of the overlaps that are going on, by path."""
        self._woken: defaultdict[str, set[str]] = defaultdict(set)

    def note(self, entry: RunEntry) -> None:
        if entry["event"] == "answered" or entry["event"] == "expired":
            self.wake(entry["path"])

    def wake(self, path: str) -> None:
        """Has the interpreter come to this step again."""
        if self.waiting.pop(path, None):
            for parent, segment in lineage(path):
                self._woken[parent].add(segment)
                if take_up := self.on_wake.get(parent):
                    take_up()

    def take_woken(self, parent: str, among: Collection[str] | None = None) -> list[str]:
        """The segments below `parent` that lead to a woken step. Each is given once."""
        woken = self._woken.get(parent, set())
        taken = [segment for segment in woken if among is None or segment in among]
        woken.difference_update(taken)
        return taken

    def end_go(self) -> None:
        self._woken.clear()


def lineage(path: str) -> Iterator[tuple[str, str]]:
    """Each segment with the path of its parent: `a@1/b` is ("", "a"), ("a", "1"), ("a@1", "b")."""
    for segment in _SEGMENT.finditer(path):
        yield path[: max(segment.start() - 1, 0)], segment[0]
