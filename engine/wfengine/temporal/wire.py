"""What travels through Temporal.

A run is a chain of executions under one id. Each is given the run's log so far, and either
performs until nothing can go on, or is parked and waits to be resumed. A parked one runs none of
the user's code, so it outlasts any change to the workflow, and is read without a worker.
"""

import json
import lzma
from collections.abc import Iterable, Mapping
from typing import Any, cast

from wfengine.errors import Refused
from wfengine.running.entries import Created, Json, RunEntry
from wfengine.running.state import RunState
from wfengine.running.values import fingerprint
from wfengine.store.log import FORMAT

WORKFLOW_TYPE = "wfengine.run"
DEFAULT_TASK_QUEUE = "wfengine"
RESUME, CANCEL = "resume", "cancel"
EVENTS, RESULTS = "events", "results"

MAX_PAYLOAD_BYTES = 1_900_000  # Temporal refuses 2 MiB.
MAX_OUTPUTS_BYTES = 1_500_000  # Compressed. The rest is for questions, failures and the input.

# Quick, but with a window wide enough to see that a run's output repeats its steps'.
_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 4 << 20}]


def encode(value: Any) -> bytes:
    """Bytes pass through any data converter that the user's client may have."""
    return json.dumps(value, separators=(",", ":")).encode()


def pack(entries: Iterable[RunEntry]) -> bytes:
    return lzma.compress(encode({"format": FORMAT, "log": list(entries)}), filters=_FILTERS)


def unpack(packed: bytes) -> list[RunEntry]:
    content = json.loads(lzma.decompress(packed))
    if content["format"] not in range(1, FORMAT + 1):
        raise Refused(
            f"the run has format {content['format']}, and this release reads up to {FORMAT}"
        )
    entries: list[RunEntry] = content["log"]
    return entries


def state_of(entries: list[RunEntry]) -> RunState:
    state = RunState(cast(Created, entries[0]))
    for entry in entries[1:]:
        state.apply(entry)
    return state


def activity_id(path: str, attempt: int, decisions: Mapping[str, Json]) -> str:
    """Covers each foreach's items, so that a replay or a worker with other items notices."""
    around = [decisions[path[:end]] for end, mark in enumerate(path) if mark == "@"]
    return fingerprint([path, attempt, around])


def page_of(values: list[Any], start: int) -> bytes:
    """As many from `start` on as fit in half a payload, and at least one."""
    parts: list[bytes] = []
    room = MAX_PAYLOAD_BYTES // 2
    for index in range(start, len(values)):
        part = encode(values[index])
        room -= len(part)
        if parts and room < 0:
            break
        parts.append(part)
    # Compressed, since a run's input or output may fit in no other way.
    return lzma.compress(b"[%b]" % b",".join(parts), filters=_FILTERS)


def values_in(page: bytes) -> list[Any]:
    values: list[Any] = json.loads(lzma.decompress(page))
    return values
