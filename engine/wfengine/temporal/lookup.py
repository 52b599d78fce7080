"""Finds runs in a namespace."""

import re

from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from wfengine.errors import NotFound, Refused
from wfengine.running.runs import Run, unreadable_run
from wfengine.shape import quoted
from wfengine.store.folders import ID
from wfengine.temporal import wire
from wfengine.temporal.history import Snapshot, read_run

_OURS = f"WorkflowType = '{wire.WORKFLOW_TYPE}'"
_MOST_NAMED = 5


async def find_run(client: Client, prefix: str) -> Snapshot:
    """Raises `Refused` unless the id of exactly one run starts with `prefix`."""
    ids: list[str] = []
    if isinstance(prefix, str) and ID.fullmatch(prefix):
        ids = [prefix]
    elif isinstance(prefix, str) and re.fullmatch("[0-9a-f]+", prefix):
        ids = await _ids(client, f"{_OURS} AND WorkflowId STARTS_WITH '{prefix}'")
    found = [each for run_id in ids[:_MOST_NAMED] if (each := await _if_any(client, run_id))]
    if len(found) > 1:
        raise Refused(
            f"{quoted(prefix)} could be any of {', '.join(each.state.id for each in found)}"
        )
    if not found:
        raise NotFound(f"there is no run {quoted(prefix)} in namespace {client.namespace}")
    return found[0]


async def all_runs(client: Client, query: str = _OURS) -> list[Run]:
    """Oldest first. One whose log cannot be read is listed as crashed, with the reason."""
    dated: list[tuple[float, Run]] = []
    for run_id in await _ids(client, query):
        try:
            if snapshot := await _if_any(client, run_id):
                dated.append((snapshot.log[0]["at"], snapshot.state.as_run()))
        except Refused as refusal:
            dated.append((0, unreadable_run(run_id, str(refusal))))
    return [run for _, run in sorted(dated, key=lambda pair: pair[0])]


async def _ids(client: Client, query: str) -> list[str]:
    return sorted({execution.id async for execution in client.list_workflows(query)})


async def _if_any(client: Client, run_id: str) -> Snapshot | None:
    try:
        return await read_run(client, run_id)
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return None
