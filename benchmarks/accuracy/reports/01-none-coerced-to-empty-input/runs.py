from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, model_validator


class NewRun(BaseModel):
    input: dict[str, Any] | None = None
    checkpoint: dict[str, Any] | None = None

    @model_validator(mode="after")
    def needs_something(self):
        if self.input is None and self.checkpoint is None:
            raise ValueError("give input or a checkpoint")
        return self


@dataclass
class Job:
    payload: dict
    config: dict


def _prepare(thread_id: str, request: NewRun) -> Job:
    config = {"configurable": {"thread_id": thread_id}}
    if request.checkpoint:
        config["configurable"].update(request.checkpoint)
    return Job(payload=request.input or {}, config=config)


async def perform(graph, job: Job):
    async for _ in graph.astream(job.payload, job.config):
        pass
    snapshot = await graph.aget_state(
        {"configurable": {"thread_id": job.config["configurable"]["thread_id"]}}
    )
    return {
        "values": snapshot.values,
        "next": snapshot.next,
        "at": snapshot.config["configurable"]["checkpoint_id"],
    }
