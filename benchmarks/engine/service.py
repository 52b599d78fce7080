"""Measures what a web service asks of the engine, and prints a table in Markdown. Needs Linux."""

import argparse
import asyncio
import contextlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.engine.workload import Work, concurrently, increment_async
from benchmarks.timing import Trial, call, in_turns
from wfengine import Questionnaire, Runner, Step, Workflow
from wfengine.store.folders import Folders

Row = Sequence[str]

_SAMPLES, _RUNS, _WAITING, _IDLE_RUNS, _IDLE_SECONDS = 200, 1_000, 100, 10_000, 10
_LINE = b"x" * 150 + b"\n"


async def _clock() -> float:
    return time.time()


_ask = Questionnaire("ask", output=int, expires_after=86_400)
paused = (
    Workflow("paused")
    .then(Step("first", increment_async))
    .then(_ask)
    .then(Step("second", increment_async))
    .then(Step("third", increment_async))
    .commit()
)
timed = Workflow("timed").then(_ask).then(Step("clock", _clock)).commit()


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:.2f} ms"


@contextlib.contextmanager
def _timing(samples: list[float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    samples.append(time.perf_counter() - start)


def _bare_fsync(file: Path) -> float:
    with file.open("ab", buffering=0) as output:
        start = time.perf_counter()
        output.write(_LINE)
        os.fsync(output.fileno())
        return time.perf_counter() - start


def _bare_folder(folder: Path) -> None:
    folder.mkdir()
    (folder / "file").write_bytes(_LINE)
    for path in (folder / "file", folder, folder.parent):
        descriptor = os.open(path, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


@contextlib.contextmanager
def _worker(store: Path, name: str) -> Iterator[int]:
    words = [sys.executable, "-m", "wfengine", "worker", f"benchmarks.engine.service:{name}"]
    with subprocess.Popen([*words, "--store", store], stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr and b"Serving" in process.stderr.readline()
            yield process.pid
        finally:
            process.terminate()


def _starts(folder: Path) -> Iterator[Row]:
    async def measure() -> None:
        for number in range(_SAMPLES):
            with _timing(bare):
                _bare_folder(folder / str(number))
            with _timing(ours):
                await runner.start(paused, 0, id=str(number))

    runner, bare, ours = Runner(folder / "store"), list[float](), list[float]()
    _make_index(runner, folder / "store")
    asyncio.run(measure())
    cost, least = statistics.median(ours), statistics.median(bare)
    yield (
        "`start`, against a durable folder with one file",
        _ms(cost),
        _ms(least),
        f"{cost / least:.2f}",
    )


def _make_index(runner: Runner, store: Path) -> None:
    """A store that is served has an index, which every request must keep up."""
    store.mkdir(exist_ok=True)
    runner.questions()


def _answers(folder: Path) -> Iterator[Row]:
    async def measure() -> None:
        for _ in range(_SAMPLES):
            run = await runner.run(paused, 0)
            bare.append(_bare_fsync(folder / "bare"))
            with _timing(ours):
                await runner.answer(paused, run.id, {run.pending[0].id: 1})

    runner, bare, ours = Runner(folder / "store"), list[float](), list[float]()
    _make_index(runner, folder / "store")
    asyncio.run(measure())
    cost, least = statistics.median(ours), statistics.median(bare)
    yield "`answer`, against a bare fsync", _ms(cost), _ms(least), f"{cost / least:.1f}"


def _hand_overs(folder: Path) -> Iterator[Row]:
    async def measure() -> None:
        for number in range(_SAMPLES):
            run = await runner.wait((await runner.start(timed)).id)
            bare.append(_bare_fsync(folder / "bare"))
            await asyncio.sleep(number % 25 / 1000)  # So that it meets every phase of a poll.
            sent = time.time()
            await runner.answer(timed, run.id, {run.pending[0].id: 1})
            ours.append((await runner.wait(run.id)).output - sent)

    runner, bare, ours = Runner(folder / "store"), list[float](), list[float]()
    with _worker(folder / "store", "timed"):
        asyncio.run(measure())
    cost, least = statistics.quantiles(ours, n=20)[-1], statistics.median(bare)
    label = "From an answer to the next step in another process, p95, against a bare fsync"
    yield label, _ms(cost), _ms(least), f"{cost / least:.0f}"


def _paused_runs(store: Path) -> Work:
    async def one(number: int) -> object:
        run = await runner.wait((await runner.start(paused, 0)).id)
        await runner.answer(paused, run.id, {run.pending[0].id: number})
        return (await runner.wait(run.id)).output

    async def run_all() -> list[object]:
        async with runner.serving(paused):
            return await concurrently(one, _RUNS)

    runner = Runner(store)
    return lambda: asyncio.run(run_all())


def _rates(folder: Path) -> Iterator[Row]:
    from benchmarks.engine.peers import Dbos, LangGraph  # The other measures need no peer.

    def checked(work: Work) -> Trial:
        def run() -> None:
            if work() != [number + 2 for number in range(_RUNS)]:
                raise RuntimeError("a run gave the wrong output")

        return call(run)

    with contextlib.closing(Dbos(folder)) as dbos:
        peers = {"LangGraph": LangGraph(folder).paused_runs(_RUNS), "DBOS": dbos.paused_runs(_RUNS)}
        ours, *theirs = (
            checked(work)() for work in (_paused_runs(folder / "store"), *peers.values())
        )
    for name, cost in zip(peers, theirs, strict=True):
        rates = (f"{_RUNS / each.seconds:.0f} a second" for each in (ours, cost))
        label = f"{_RUNS:,} runs of three steps and a pause, against {name}"
        ratios = cost.seconds / ours.seconds, cost.cpu_seconds / ours.cpu_seconds
        yield label, *rates, "{:.2f}; by CPU time {:.2f}".format(*ratios)


def _fill(store: Path, count: int, *, is_finished: bool) -> None:
    """With copies of a real run's log under other ids, which spares their fsyncs."""
    model = Runner(sample := Path(mkdtemp(dir=store.parent)))
    run = model.run_sync(paused, 0)
    if is_finished:
        model.resume_sync(paused, run.id, {run.pending[0].id: 1})
    created, *rest = Folders(sample, "run").find(run.id).log().read()
    for _ in range(count):
        folder = Folders(store, "run").place_for(None)
        folder.make()
        with contextlib.closing(folder.log()) as log:
            log.append({**created, "run": folder.id, "at": time.time()}, *rest)


def _listings(folder: Path) -> Iterator[Row]:
    def listing(method: Callable[[], Sequence[object]], length: int) -> Trial:
        def run() -> None:
            if len(method()) != length:
                raise RuntimeError("the listing has the wrong length")

        return call(run)

    runners = []
    for finished in (100_000, 1_000):
        _fill(store := folder / str(finished), _WAITING, is_finished=False)
        _fill(store, finished, is_finished=True)
        runners.append(Runner(store))
    for label, trials in {
        "`questions()`": [listing(each.questions, _WAITING) for each in runners],
        "`runs(limit=50)`": [listing(partial(each.runs, limit=50), 50) for each in runners],
    }.items():
        many, few = (cost.seconds for cost in in_turns(21, *trials))
        label += f" with {_WAITING} waiting among 100,000 finished runs, against 1,000"
        yield label, _ms(many), _ms(few), f"{many / few:.2f}"


def _idling(folder: Path) -> Iterator[Row]:
    def cpu_seconds() -> float:
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    _fill(folder / "store", _IDLE_RUNS, is_finished=False)
    with _worker(folder / "store", "paused") as pid:
        before = cpu_seconds()
        time.sleep(_IDLE_SECONDS)
        share = (cpu_seconds() - before) / _IDLE_SECONDS
        peak = int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])
    label = f"An idle worker with {_IDLE_RUNS:,} waiting runs"
    yield label, f"{share:.1%} of a core, {peak / 1024:.0f} MB", "", ""


_MEASURES = {
    "start": _starts,
    "answer": _answers,
    "hand-over": _hand_overs,
    "rate": _rates,
    "listing": _listings,
    "idle": _idling,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.engine.service", description=__doc__
    )
    parser.add_argument("--only", nargs="+", choices=_MEASURES, default=_MEASURES)
    parser.add_argument("--folder", default=".", help="a folder on the disk to measure")
    options = parser.parse_args()
    print("| Measure | wfengine | Against | Ratio |\n| --- | --- | --- | --- |")
    for name in options.only:
        with TemporaryDirectory(prefix=".benchmark-", dir=options.folder) as folder:
            for row in _MEASURES[name](Path(folder).absolute()):
                print("|", " | ".join(row), "|", flush=True)
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
