"""The workload on wfengine, and the least that any durable engine must do."""

import json
import os
from pathlib import Path

from benchmarks.engine.workload import CONCURRENCY, ITEMS, STEPS, StepFunction, Work
from wfengine import Runner, Step, Workflow


class Wfengine:
    def __init__(self, folder: Path) -> None:
        self._runner = Runner(folder / "store")

    def sequence(self, function: StepFunction) -> Work:
        builder = Workflow("sequence")
        for index in range(STEPS):
            builder.then(Step(f"step-{index}", function))
        flow = builder.commit()
        return lambda: self._runner.run_sync(flow, 0).output

    def fan_out(self, function: StepFunction) -> Work:
        flow = Workflow("fan-out").foreach(Step("item", function), concurrency=CONCURRENCY).commit()
        return lambda: self._runner.run_sync(flow, list(range(ITEMS))).output


def bare_appends(folder: Path, *, lines: int, lines_per_fsync: int) -> None:
    with open(folder / "bare.jsonl", "ab", buffering=0) as file:
        for number in range(1, lines + 1):
            file.write(f"{json.dumps({'path': f'step-{number}', 'output': number})}\n".encode())
            if number % lines_per_fsync == 0:
                os.fsync(file.fileno())
