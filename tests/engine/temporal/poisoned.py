"""A worker whose one step kills it: `python poisoned.py ADDRESS QUEUE`."""

import asyncio
import os
import signal
import sys
from datetime import timedelta

from temporalio.client import Client

from wfengine import Step, Workflow
from wfengine.temporal import TemporalRunner, wire


async def work(is_poison: bool) -> None:
    await asyncio.sleep(0.3 if is_poison else 0.6)
    if is_poison:
        os.kill(os.getpid(), signal.SIGKILL)


flow = Workflow("f").then(Step("work", work)).commit()


async def main(address, queue):
    wire.HEARTBEAT_TIMEOUT = timedelta(seconds=2)
    async with TemporalRunner(await Client.connect(address), task_queue=queue).serving(
        flow, max_tries=3
    ):
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
