"""Executions that the first release recorded, in the middle of overlapping work."""

import asyncio
import json
from collections import defaultdict
from pathlib import Path

from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner

from tests.engine.temporal.overlapping import flow
from wfengine.temporal.execution import Execution
from wfengine.temporal.hosts import Host

STORED = Path(__file__).parents[3] / "fixtures/stored-runs/format-1-overlaps"


def test_a_worker_schedules_their_steps_in_the_recorded_order(tmp_path, monkeypatch):
    async def replay(history):
        runner = UnsandboxedWorkflowRunner()
        replayer = Replayer(workflows=[Execution], unsandboxed_workflow_runner=runner)
        return (await replayer.replay_workflow(history)).replay_failure

    hosts = defaultdict(lambda: Host({flow.name: flow}, tmp_path))
    monkeypatch.setattr("wfengine.temporal.execution.HOSTS", hosts)
    [file] = STORED.iterdir()
    histories = [
        WorkflowHistory.from_json(file.stem, each) for each in json.loads(file.read_text())
    ]
    assert [asyncio.run(replay(each)) for each in histories] == [None] * 3
