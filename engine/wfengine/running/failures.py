"""Turns an exception from the user's code into a failure that is safe to store."""

import asyncio
import os
import re
import traceback
from collections.abc import Iterable
from pathlib import Path

from wfengine.running.port import Failed

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SHORTEST_SECRET = 8  # A placeholder such as "none" would blot out ordinary words.
_ENGINE = str(Path(__file__).parents[1])


def failure_from(
    error: BaseException, code: str, culprit: str, secrets: Iterable[str] = ()
) -> Failed:
    """Blots out `secrets`, and those in the environment."""
    summary = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_ENGINE):
        frames = frames.tb_next
    message, trace = (
        f"{culprit} raised {summary}",
        "".join(traceback.format_exception(None, error, frames)),
    )
    for secret in (
        *secrets,
        *(value for name, value in os.environ.items() if _SECRET_NAME.search(name)),
    ):
        if len(secret) >= _SHORTEST_SECRET:
            message, trace = message.replace(secret, "***"), trace.replace(secret, "***")
    return Failed(code, message, traceback=trace)


def is_being_cancelled() -> bool:
    """Then whatever a step raises on its way out is no failure of its own."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())
