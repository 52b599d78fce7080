"""What a step costs on Temporal, and what a second worker adds: `python -m benchmarks.temporal`.

It starts a development server of its own, so `temporal` must be on PATH.
"""

import asyncio
import contextlib
import multiprocessing
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Awaitable, Iterator
from datetime import timedelta
from pathlib import Path

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import Worker

from wfengine import CommittedWorkflow, Step, Workflow
from wfengine.temporal import TemporalRunner

STEPS, ROUNDS = 40, 5
WAITS, WAIT_SECONDS, SLOTS = 48, 1.0, 4


async def add_one(number: int) -> int:
    return number + 1


async def wait(number: int) -> int:
    await asyncio.sleep(WAIT_SECONDS)
    return number


builder = Workflow("sequence")
for index in range(STEPS):
    builder.then(Step(f"add-{index}", add_one))
sequence = builder.commit()
load = (
    Workflow("load", max_concurrency=WAITS).foreach(Step("wait", wait), concurrency=WAITS).commit()
)


@activity.defn
async def bare_add_one(number: int) -> int:
    return number + 1


@workflow.defn(sandboxed=False)
class BareSequence:
    @workflow.run
    async def run(self, number: int) -> int:
        for _ in range(STEPS):
            number = await workflow.execute_activity(
                bare_add_one, number, start_to_close_timeout=timedelta(minutes=1)
            )
        return number


def serve_bare(address: str) -> None:
    async def serve() -> None:
        client = await Client.connect(address)
        await Worker(
            client, task_queue="bare", workflows=[BareSequence], activities=[bare_add_one]
        ).run()

    asyncio.run(serve())


@contextlib.contextmanager
def server(program: str, folder: str) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    address = f"127.0.0.1:{port}"
    settings = {"HOME": folder, "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    start = [program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port]
    ask = [program, "operator", "namespace", "describe", "-n", "default", "--address", address]
    with subprocess.Popen(
        [*start, "--log-level=error"], env=settings, stdout=subprocess.DEVNULL
    ) as process:
        try:
            while subprocess.run(ask, env=settings, capture_output=True, check=False).returncode:
                if process.poll() is not None:
                    sys.exit("the Temporal server did not start")
                time.sleep(0.2)
            yield address
        finally:
            process.kill()


@contextlib.contextmanager
def worker(address: str, folder: str, name: str, *options: str) -> Iterator[None]:
    """Serves the workflow `name` on a task queue of that name, with none of the user's settings."""
    settings = {key: value for key, value in os.environ.items() if not key.startswith("TEMPORAL_")}
    settings |= {"TEMPORAL_TASK_QUEUE": name, "TEMPORAL_CONFIG_FILE": os.devnull}
    command = [sys.executable, "-m", "wfengine", "worker", f"benchmarks.temporal:{name}"]
    command += ["--temporal", address, "--store", folder, *options]
    root = Path(__file__).parents[1]
    with subprocess.Popen(command, cwd=root, env=settings, stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr
            if not (said := process.stderr.readline().decode()).startswith("Serving"):
                sys.exit(f"a worker did not start: {said}")
            yield
        finally:
            process.kill()


async def timed(work: Awaitable[object], expected: object) -> float:
    began = time.perf_counter()
    if (output := await work) != expected:
        sys.exit(f"a run gave {output!r}, not {expected!r}")
    return time.perf_counter() - began


async def output_of(client: Client, flow: CommittedWorkflow, input: object) -> object:
    run = await TemporalRunner(client, task_queue=flow.name).run(flow, input)
    return run.error or run.output


async def compare_steps(address: str, folder: str) -> str:
    client = await Client.connect(address)
    multiprocessing.get_context("spawn").Process(
        target=serve_bare, args=[address], daemon=True
    ).start()
    rounds = []
    with worker(address, folder, "sequence"):
        for _ in range(1 + ROUNDS):  # The first warms up.
            ours = await timed(output_of(client, sequence, 0), STEPS)
            bare_run = client.execute_workflow(
                BareSequence.run, 0, id=uuid.uuid4().hex, task_queue="bare"
            )
            rounds.append((ours, await timed(bare_run, STEPS)))
    ours, bare = (statistics.median(each) / STEPS * 1000 for each in zip(*rounds[1:], strict=True))
    return (
        f"| A step of {STEPS} in sequence | {ours:.1f} ms | bare activity: {bare:.1f} ms |"
        f" {ours / bare:.2f} |"
    )


async def compare_workers(address: str, folder: str) -> str:
    client, items = await Client.connect(address), list(range(WAITS))
    with worker(address, folder, "load", f"--max-steps={SLOTS}"):
        one = await timed(output_of(client, load, items), items)
        with worker(address, folder, "load", f"--max-steps={SLOTS}"):
            two = await timed(output_of(client, load, items), items)
    return (
        f"| {WAITS} steps that wait {WAIT_SECONDS:g} s, {SLOTS} at once a worker |"
        f" two workers: {two:.1f} s | one: {one:.1f} s |"
        f" {one / two:.2f} |"
    )


def main() -> None:
    if (program := shutil.which("temporal")) is None:
        sys.exit("`temporal` is not on PATH; conda-forge has it as temporalio-cli")
    print("| Measure | wfengine | Against | Ratio |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder, server(program, folder) as address:
        for compare in (compare_steps, compare_workers):
            print(asyncio.run(compare(address, folder)), flush=True)
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
