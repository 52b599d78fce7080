import json
from typing import TypedDict

from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from fastapi.testclient import TestClient
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.types import Command, interrupt
from wire import encode


class S(TypedDict, total=False):
    job: str
    account: str


def choose_account(state: S):
    return {"account": interrupt({"kind": "account"})}


graph = (
    StateGraph(S)
    .add_node(choose_account)
    .set_entry_point("choose_account")
    .compile(InMemorySaver())
)
app = FastAPI()


@app.post("/stream/{thread}")
async def stream(thread: str, body: dict):
    given = Command(resume=body["resume"]) if "resume" in body else {"job": body["job"]}

    async def frames():
        async for mode, chunk in graph.astream(
            given, {"configurable": {"thread_id": thread}}, stream_mode=["values"]
        ):
            yield f"event: {mode}\ndata: {json.dumps(encode(chunk, mode=mode))}\n\n"

    return StreamingResponse(frames())


if __name__ == "__main__":
    print(repr(TestClient(app).post("/stream/a", json={"job": "sync"}).text))
