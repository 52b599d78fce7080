"""Compares a step with the least that it must do, and times answering many questions.

It needs no other engine: `python -m benchmarks.engine.costs`.
"""

import argparse
import asyncio
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from benchmarks.engine.ours import Wfengine, bare_appends
from benchmarks.engine.workload import STEPS, increment, increment_async
from benchmarks.timing import call, in_turns
from wfengine import Questionnaire, Runner, Workflow

_FEW, _MANY = 200, 2_000
_SHAPES = {"all pending at once": 50, "asked one after another": 1}


class Vote(BaseModel):
    ok: bool


async def _bare_hand_overs(folder: Path) -> None:
    """In turn, as a step must: a thread that has just worked is quicker to wake."""
    with open(folder / "bare.jsonl", "ab", buffering=0) as file:
        for number in range(STEPS):
            file.write(b"%d\n" % await asyncio.to_thread(increment, number))
            os.fsync(file.fileno())


def _steps(folder: Path, repeats: int) -> Iterator[str]:
    engine = Wfengine(folder)
    pairs = {
        "An async step, against a bare append": (
            engine.sequence(increment_async),
            partial(bare_appends, folder, lines=STEPS, lines_per_fsync=1),
        ),
        "A sync step, against a bare append and hand-over to a thread": (
            engine.sequence(increment),
            lambda: asyncio.run(_bare_hand_overs(folder)),
        ),
    }
    for label, works in pairs.items():
        ours, bare = (1000 * cost.seconds / STEPS for cost in in_turns(repeats, *map(call, works)))
        yield f"| {label} | {ours:.3f} ms | {bare:.3f} ms | {ours / bare:.2f} |"


async def _answer_each(folder: Path, count: int, concurrency: int) -> None:
    vote = Questionnaire("vote", output=Vote, show=lambda ctx: f"Keep {ctx.item}?")
    flow = Workflow("votes").foreach(vote, concurrency=concurrency).commit()
    runner = Runner(folder / "store")
    run = await runner.run(flow, list(range(count)))
    while run.pending:
        run = await runner.resume(flow, run.id, {run.pending[0].id: {"ok": True}})
    if run.output != [Vote(ok=True)] * count:
        raise RuntimeError(f"the run did not take every answer: {run.error}")


def _answers(folder: Path, repeats: int) -> Iterator[str]:
    def answer_each(count: int, concurrency: int) -> None:
        asyncio.run(_answer_each(folder, count, concurrency))

    for shape, concurrency in _SHAPES.items():
        trials = (call(partial(answer_each, count, concurrency)) for count in (_MANY, _FEW))
        many, few = (cost.seconds for cost in in_turns(repeats, *trials))
        label = f"Answering {_MANY:,} questions singly, against {_FEW}: {shape}"
        yield f"| {label} | {many:.2f} s | {few:.2f} s | {many / few:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.engine.costs", description=__doc__)
    parser.add_argument("--folder", default=".", help="a folder on the disk to measure")
    with TemporaryDirectory(prefix=".benchmark-", dir=parser.parse_args().folder) as name:
        print("| Measure | wfengine | Against | Ratio |\n| --- | --- | --- | --- |")
        for rows in (_steps(Path(name).absolute(), 21), _answers(Path(name).absolute(), 3)):
            print(*rows, sep="\n", flush=True)
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
