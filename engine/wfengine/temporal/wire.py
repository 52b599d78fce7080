"""What travels through Temporal.

A run is a chain of executions under one id. Each is given the run's log so far, and either
performs until nothing can go on, or is parked and waits to be resumed. A parked one runs none of
the user's code, so it outlasts any change to the workflow. One that performs publishes its new
entries in its history as it goes. So a run can always be read without a worker.
"""

import json
import lzma
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, NamedTuple, cast
from urllib.parse import quote

from wfengine.errors import Refused
from wfengine.running.entries import Created, Json, RunEntry
from wfengine.running.port import TOO_LARGE, Failed, Finished, Outcome, Paused
from wfengine.running.state import RunState
from wfengine.running.values import fingerprint
from wfengine.shape import CommittedWorkflow, quoted
from wfengine.store.log import FORMAT

WORKFLOW_TYPE = "wfengine.run"
DEFAULT_TASK_QUEUE = "wfengine"
RESUME, ANSWER, CANCEL, REPORT = "resume", "answer", "cancel", "report"  # The signals.
RESULTS = "results"  # The query.
LABEL, ENTRIES = "wfengine", "wfengine.entries"  # The keys of the memo.

HEARTBEAT_TIMEOUT = timedelta(seconds=6)

MAX_PAYLOAD_BYTES = 1_900_000  # Temporal refuses 2 MiB.

_COMPRESSED_FROM = 4_000
_OUTCOMES = {kind.__name__: kind for kind in (Finished, Paused, Failed)}

# Quick, but with a window wide enough to see that a run's output repeats its steps'.
_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 4 << 20}]


class Unpacked(NamedTuple):
    log: list[RunEntry]
    publishes: bool
    """Not an execution that an earlier release began, whose history must replay as it is."""


def queue_for(task_queue: str, flow: CommittedWorkflow) -> str:
    """A version has a queue of its own, so that only workers that have it are given its runs."""
    if flow.version is None:
        return task_queue
    return f"{task_queue}@{quote(flow.name)}@{quote(flow.version, errors='surrogatepass')}"


def label_of(created: Created) -> dict[str, bytes]:
    """The memo by which a listing sorts and filters runs before it reads any."""
    return {LABEL: encode([created["workflow"], created.get("at", 0.0)])}


def encode(value: Any) -> bytes:
    """Bytes pass through any data converter that the user's client may have."""
    return json.dumps(value, separators=(",", ":")).encode()


def shrink(encoded: bytes) -> bytes:
    return encoded if len(encoded) < _COMPRESSED_FROM else lzma.compress(encoded, filters=_FILTERS)


def decode(payload: bytes) -> Any:
    return json.loads(lzma.decompress(payload) if payload.startswith(b"\xfd7zXZ") else payload)


def pack(entries: Iterable[RunEntry]) -> bytes:
    content = {"format": FORMAT, "publishes": True, "log": list(entries)}
    return lzma.compress(encode(content), filters=_FILTERS)


def unpack(packed: bytes) -> Unpacked:
    content = decode(packed)
    if content["format"] not in range(1, FORMAT + 1):
        raise Refused(
            f"the run has format {content['format']}, and this release reads up to {FORMAT}"
        )
    return Unpacked(content["log"], content.get("publishes", False))


def reply_with(path: str, outcome: Outcome) -> bytes:
    reply = encode([path, type(outcome).__name__, outcome])
    if len(reply) > MAX_PAYLOAD_BYTES:
        size = f"{len(reply):,} bytes"
        message = f"the output of {quoted(path)} takes {size}, and Temporal allows 2 MB"
        return reply_with(path, Failed(TOO_LARGE, message, may_retry=False))
    return shrink(reply)


def outcome_in(reply: bytes) -> tuple[str, Outcome]:
    """The path and the outcome that an activity returned."""
    path, kind, fields = decode(reply)
    return path, _OUTCOMES[kind](*fields)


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
    return shrink(b"[%b]" % b",".join(parts))
