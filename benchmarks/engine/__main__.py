"""Measures the engine beside its peers, and prints a table in Markdown. Needs Linux."""

import argparse
import os
import platform
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.engine.ours import Wfengine, bare_appends
from benchmarks.engine.peers import Dbos, LangGraph
from benchmarks.engine.scale import run_and_resume
from benchmarks.engine.workload import (
    CONCURRENCY,
    ITEMS,
    STEPS,
    Engine,
    Work,
    increment,
    increment_async,
)
from benchmarks.timing import Cost, Trial, call, command, in_turns

Row = Sequence[str]

_HEADINGS = ("Measure", "wfengine", "LangGraph", "DBOS", "Bare append", "Ratio")
_FUNCTIONS = {"sync": increment, "async": increment_async}
_SMALL, _LARGE = 10_000, 100_000
_OUR_IMPORT = """\
from wfengine import Step, Workflow
Workflow("flow").then(Step("step", lambda number: number + 1)).commit()
"""
_THEIR_IMPORT = "from langgraph.graph import StateGraph\n"


def _figure(figure: float, unit: str) -> str:
    return f"{figure:#.3g}".rstrip(".") + f" {unit}"


def _checked(work: Work, expected: object) -> Trial:
    def run() -> None:
        if (output := work()) != expected:
            raise RuntimeError(f"{work.__qualname__} gave the wrong output: {output!r:.200}")

    return call(run)


def _each(count: int, *costs: Cost) -> list[str]:
    return [f"{1000 * cost.seconds / count:.3f} ms" for cost in costs]


def _against_peers(ours: Cost, peers: Sequence[Cost]) -> str:
    faster = min(peer.seconds for peer in peers)
    return _figure(ours.seconds / faster, "of the faster peer")


def _sequences(engines: Sequence[Engine], folder: Path, repeats: int) -> Iterator[Row]:
    appends = call(partial(bare_appends, folder, lines=STEPS, lines_per_fsync=1))
    for kind, function in _FUNCTIONS.items():
        trials = [_checked(engine.sequence(function), STEPS) for engine in engines]
        bare, ours, *peers = in_turns(repeats, appends, *trials)
        ratios = (
            _figure(ours.seconds / bare.seconds, "bare appends"),
            _against_peers(ours, peers),
        )
        label = f"A step of {STEPS} in sequence, {kind}"
        yield label, *_each(STEPS, ours, *peers, bare), "; ".join(ratios)


def _fan_outs(engines: Sequence[Engine], folder: Path, repeats: int) -> Iterator[Row]:
    appends = call(partial(bare_appends, folder, lines=ITEMS, lines_per_fsync=CONCURRENCY))
    expected = list(range(1, ITEMS + 1))
    for kind, function in _FUNCTIONS.items():
        trials = [_checked(engine.fan_out(function), expected) for engine in engines]
        bare, ours, *peers = in_turns(repeats, appends, *trials)
        label = f"An item of {ITEMS:,} fanned out, {kind}"
        yield label, *_each(ITEMS, ours, *peers, bare), _against_peers(ours, peers)


def _growth(folder: Path) -> Iterator[Row]:
    # The small runs stand on both sides of the large one, in case the machine's load changes.
    before, large, *after = (run_and_resume(folder, n) for n in (_SMALL, _LARGE, _SMALL, _SMALL))
    for verb, cost, *small_costs in zip(("Run", "Resume"), large, before, *after, strict=True):
        small = statistics.median(each.seconds for each in small_costs)
        ratios = (
            _figure(cost.seconds / small, "times as long"),
            _figure(cost.megabytes, "MB"),
        )
        label = f"{verb} {_SMALL:,} items, then {_LARGE:,}"
        yield label, f"{small:.2f} s, {cost.seconds:.2f} s", "", "", "", "; ".join(ratios)


def _imports(folder: Path, repeats: int) -> Iterator[Row]:
    trials = [
        command(sys.executable, "-c", f"{code}print('finished')", cwd=folder, prints="finished")
        for code in (_OUR_IMPORT, _THEIR_IMPORT)
    ]
    ours, theirs = in_turns(repeats, *trials)
    ratio = _figure(ours.seconds / theirs.seconds, "of LangGraph")
    times = (f"{1000 * cost.seconds:.0f} ms" for cost in (ours, theirs))
    yield "Start Python and import (wfengine commits too)", *times, "", "", ratio


def _show(*rows: Row) -> None:
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.engine", description=__doc__)
    parser.add_argument("--folder", default=".", help="a folder on the disk to measure")
    parser.add_argument("--repeats", type=int, default=5, help="rounds for each median")
    options = parser.parse_args()
    repeats = options.repeats
    if repeats < 1 or not os.path.isdir(options.folder):
        parser.error("--repeats must be at least 1, and --folder must exist")

    _show(_HEADINGS, ["---"] * len(_HEADINGS))
    # Not the system's temporary folder, which may be in memory, where an fsync is free.
    with TemporaryDirectory(prefix=".benchmark-", dir=options.folder) as name:
        folder = Path(name).absolute()
        with closing(Dbos(folder)) as dbos:
            engines = (Wfengine(folder), LangGraph(folder), dbos)
            _show(*_sequences(engines, folder, repeats))
            _show(*_fan_outs(engines, folder, (repeats + 1) // 2))
        _show(*_growth(folder))
        _show(*_imports(folder, repeats))
    print(
        f"\nPython {platform.python_version()}, LangGraph {version('langgraph')},"
        f" DBOS {version('dbos')}; {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}."
    )


if __name__ == "__main__":
    main()
