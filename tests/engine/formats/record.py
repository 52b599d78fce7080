"""Records the fixtures of a new format, with whichever release is on the path. Run it once.

python -m tests.engine.formats.record FOLDER HOST:PORT
"""

import asyncio
import json
import sys
from pathlib import Path

from temporalio.client import Client

from tests.engine.formats import refunds
from wfengine import Runner
from wfengine.temporal import TemporalRunner

FLOW, YES = refunds.build(), {"ok": True}


async def leave_runs(runner):
    asking, cancelled, approving = [await runner.run(FLOW, [1, 2]) for _ in range(3)]
    for run in (asking, cancelled):
        await asyncio.to_thread(runner.cancel, run.id)
    await runner.resume(FLOW, asking.id, {asking.pending[0].path: YES})
    await runner.resume(FLOW, approving.id, {each.path: YES for each in approving.pending})
    return {"asking": asking.id, "cancelled": cancelled.id, "approving": approving.id}


async def save_histories(client, run_id, folder):
    """Of each execution, oldest first. The last is the parked one."""
    histories, execution = [], None
    while execution != "":
        history = await client.get_workflow_handle(run_id, run_id=execution).fetch_history()
        histories.insert(0, history.to_json_dict())
        started = history.events[0].workflow_execution_started_event_attributes
        execution = started.continued_execution_run_id
    (folder / f"{run_id}.json").write_text(json.dumps(histories) + "\n")


async def main(folder, address):
    runner = Runner(folder / "local")
    ids = {"local": await leave_runs(runner)}
    await runner.run_task(refunds.task)
    client = await Client.connect(address, identity="recorder")
    async with TemporalRunner(client, store=folder / "temporal").serving(FLOW) as remote:
        ids["temporal"] = await leave_runs(remote)
        await asyncio.sleep(1)  # A cancel shows before a worker has carried it out.
    for run_id in ids["temporal"].values():
        await save_histories(client, run_id, folder / "temporal")
    (folder / "ids.json").write_text(json.dumps(ids, indent=2) + "\n")
    for lock in folder.rglob("lock"):
        lock.unlink()


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).absolute(), sys.argv[2]))
