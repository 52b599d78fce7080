"""The live tree: a row for each node of the workflow, however many items pass through it."""

from collections import Counter
from collections.abc import Iterable

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from wfengine.cli.history import History, Tally, is_answer, without_indexes
from wfengine.cli.terminal import plain
from wfengine.running.runs import Event
from wfengine.shape import (
    AnyStep,
    Branch,
    CommittedWorkflow,
    Foreach,
    Loop,
    Node,
    descendants,
)

_BAR_WIDTH = 20
# A row shows the first of these that holds for any step below it.
_MARKS = {
    "running": ("▸", "cyan"),
    "failed": ("✗", "red"),
    "waiting": ("?", "yellow"),
    "finished": ("✓", "green"),
    "gave_up": ("-", "yellow"),
}
_IDLE = ("·", "dim")


def mark(counts: dict[str, int]) -> Text:
    return Text(*next((_MARKS[state] for state in _MARKS if counts.get(state)), _IDLE))


def in_words(counts: dict[str, int]) -> str:
    return ", ".join(f"{n:,} {state.replace('_', ' ')}" for state, n in counts.items() if n)


class Progress:
    """The log records steps and decisions only, so the end of a construct is worked out here."""

    def __init__(self, flow: CommittedWorkflow) -> None:
        self.history = History()
        # A `.then` shares its path with its body, which comes later and so takes its place.
        self._nodes = {path: node for path, node in descendants(flow) if _is_logged(node)}
        self._parts = Counter(_parent(path) for path in self._nodes)
        self._parts_left: dict[str, int] = {}
        self._items: Counter[str] = Counter()
        self._items_done: Counter[str] = Counter()
        self._ends: Counter[str] = Counter()

    def note(self, event: Event) -> None:
        self.history.note(event)
        if event.path is None:
            return
        if event.kind in ("finished", "gave_up") or is_answer(event):
            self._end(event.path)
        elif event.kind == "decided":
            self._note_decision(event.path, event.data["decision"])

    def _note_decision(self, path: str, decision: object) -> None:
        row = without_indexes(path)
        match decision:
            case {"items": int(count)}:
                self._items[row] += count
                if self._parts[row]:
                    self._expect(path, count)
                else:
                    self._items_done[row] += count
                    self._end(path)
            case {"arms": list(arms)}:
                self._expect(path, sum(f"{row}/{arm}" in self._nodes for arm in arms))
            case {"again": False}:
                self._end(path.rpartition("#")[0])

    def _expect(self, path: str, parts: int) -> None:
        if parts:
            self._parts_left[path] = parts
        else:
            self._parts_left.pop(path, None)
            self._end(path)

    def _end(self, path: str) -> None:
        row = without_indexes(path)
        self._ends[row] += 1
        outer_row, outer_path = _parent(row), _parent(path)
        outer = self._nodes.get(outer_row)
        if outer is None or isinstance(outer, Loop):
            return
        if isinstance(outer, Foreach):
            self._items_done[outer_row] += 1
            outer_path = outer_path.rpartition("@")[0]
        self._expect(outer_path, self._parts_left.get(outer_path, self._parts[outer_row]) - 1)

    def rows(self, *, is_live: bool = False) -> list[Text]:
        own = {path: self.history.steps.get(path, Tally()).counts() for path in self._nodes}
        unsettled: dict[str, Counter[str]] = {path: Counter() for path in ("", *self._nodes)}
        for path in reversed(self._nodes):
            unsettled[path].update({s: own[path][s] for s in ("running", "failed", "waiting")})
            if is_live and self._items_done[path] < self._items[path]:
                # Between two steps none is running, and the mark would flicker.
                unsettled[path]["running"] += not unsettled[path].total()
            unsettled[_parent(path)].update(unsettled[path])
        return [self._row(path, own[path], unsettled[path]) for path in self._nodes]

    def _row(self, path: str, own: dict[str, int], unsettled: Counter[str]) -> Text:
        is_step = isinstance(self._nodes[path], AnyStep)
        sign = mark(own if is_step else {**unsettled, "finished": self._ends[path]})
        row = Text.assemble("  " * path.count("/"), sign, " ", plain(path.rpartition("/")[2]))
        if path in self._items:
            row.append_text(_bar(self._items_done[path], self._items[path]))
        elif is_step and sum(own.values()) > 1:
            row.append(f"  {in_words(own)}", "dim")
        return row

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for row in _window(self.rows(is_live=True), max(console.height - 2, 1)):
            row.truncate(options.max_width, overflow="ellipsis")
            yield row


def _window(rows: list[Text], height: int) -> Iterable[Text]:
    """As many as fit, around the last that is running."""
    running = (i for i, row in enumerate(rows) if row.plain.lstrip()[0] == _MARKS["running"][0])
    start = max(0, min(max(running, default=0) - height // 2, len(rows) - height))
    return rows[start : start + height]


def _bar(done: int, total: int) -> Text:
    filled = _BAR_WIDTH * done // total if total else _BAR_WIDTH
    return Text.assemble(
        "  ", ("━" * filled, "green"), ("─" * (_BAR_WIDTH - filled), "dim"), f" {done:,}/{total:,}"
    )


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _is_logged(node: Node) -> bool:
    """A `map` leaves no event, and nor does a workflow or a parallel that holds only maps."""
    return isinstance(node, AnyStep | Foreach | Branch | Loop) or any(
        map(_is_logged, node.children)
    )
