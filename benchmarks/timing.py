"""Times commands and calls in turns, so that a busy moment costs each side the same."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float = 0


Trial = Callable[[], Cost]


def command(*words: str | Path, cwd: Path, prints: str = "") -> Trial:
    """A whole process. It must end with status 0 or 1, and print `prints`."""

    def trial() -> Cost:
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            start = time.perf_counter()
            process = subprocess.Popen(words, cwd=cwd, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            has_printed = not prints or any(prints in line for line in output)
            if process.returncode not in (0, 1) or not has_printed:
                output.seek(0)
                raise RuntimeError(f"{words} ended with {process.returncode}: {output.read(300)}")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    return trial


def call(work: Callable[[], object]) -> Trial:
    """A call in this process."""

    def trial() -> Cost:
        start, cpu_start = time.perf_counter(), time.process_time()
        work()
        return Cost(time.perf_counter() - start, time.process_time() - cpu_start)

    return trial


def in_turns(repeats: int, *trials: Trial) -> list[Cost]:
    """Each trial's median times and peak memory, after one round that warms the caches."""
    rounds = [[trial() for trial in trials] for _ in range(repeats + 1)][1:]
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.cpu_seconds for cost in costs),
            max(cost.megabytes for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]
