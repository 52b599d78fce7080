import operator
from typing import Annotated, TypedDict

from fastapi import FastAPI
from fastapi.testclient import TestClient
from langgraph.checkpoint.memory import MemorySaver
from langgraph.graph import START, StateGraph
from runs import NewRun, _prepare, perform


class Trail(TypedDict):
    seen: Annotated[list[str], operator.add]


b = StateGraph(Trail)
b.add_node("cut", lambda s: {"seen": ["cut"]})
b.add_node("sew", lambda s: {"seen": ["sew"]})
b.add_edge(START, "cut")
b.add_edge("cut", "sew")
graph = b.compile(checkpointer=MemorySaver(), interrupt_before=["sew"])
app = FastAPI()


@app.post("/threads/{thread_id}/runs")
async def create_run(thread_id: str, request: NewRun):
    return await perform(graph, _prepare(thread_id, request))


if __name__ == "__main__":
    http = TestClient(app)
    first = http.post("/threads/a/runs", json={"input": {"seen": []}}).json()
    print(http.post("/threads/a/runs", json={"checkpoint": {"checkpoint_id": first["at"]}}).json())
