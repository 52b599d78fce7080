"""Importing this writes down each attempt at a step, so only child processes do.

If the file `hold` names a path, the first worker to attempt that step hangs until it is killed.
"""

import asyncio
import contextlib
import os
import time
from pathlib import Path

from wfengine.running.executor import Executor


def note(what):
    with Path("attempts.log").open("a") as file:
        file.write(f"{os.getpid()} {time.time()} {what}\n")


async def watched_attempt(executor, job, *rest, attempt=Executor.attempt):
    note(job.ctx.path)
    with contextlib.suppress(FileNotFoundError):
        if Path("hold").read_text() == job.ctx.path:
            Path("hold").unlink()
            await asyncio.Event().wait()
    return await attempt(executor, job, *rest)


Executor.attempt = watched_attempt
