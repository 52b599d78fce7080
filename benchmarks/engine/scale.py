"""Runs a large fan-out up to a question, then resumes it, each in a new process."""

import multiprocessing
import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from benchmarks.engine.workload import CONCURRENCY, increment
from benchmarks.timing import Cost, call
from wfengine import Questionnaire, Runner, Step, Workflow


class Approval(BaseModel):
    ship: bool


_FLOW = (
    Workflow("large")
    .foreach(Step("item", increment), concurrency=CONCURRENCY, name="items")
    .then(Questionnaire("approve", output=Approval))
    .map(lambda ctx: sum(ctx.result("items")))
    .commit()
)


def run_and_resume(folder: Path, items: int) -> tuple[Cost, Cost]:
    processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with TemporaryDirectory(dir=folder) as store, processes:
        ran = processes.apply(_run, (store, items))
        return ran, processes.apply(_resume, (store, items))


def _run(store: str, items: int) -> Cost:
    def work() -> None:
        run = Runner(store).run_sync(_FLOW, list(range(items)))
        if run.status != "blocked":
            raise RuntimeError(f"the run did not reach its question: {run.error}")

    return _measure(work)


def _resume(store: str, items: int) -> Cost:
    [log] = Path(store).glob("*/events.jsonl")

    def work() -> None:
        run = Runner(store).resume_sync(_FLOW, log.parent.name, {"approve": {"ship": True}})
        if run.output != items * (items + 1) // 2:
            raise RuntimeError(f"the resumed run gave {run.output}: {run.error}")

    return _measure(work)


def _measure(work: Callable[[], None]) -> Cost:
    """Start-up is left out, since a fixed cost would hide growth that is worse than linear."""
    cost = call(work)()
    # Not ru_maxrss, which a child inherits from its parent.
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return cost._replace(megabytes=int(kilobytes) / 1024)
