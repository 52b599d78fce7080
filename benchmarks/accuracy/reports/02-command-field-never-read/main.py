from fastapi import FastAPI, Request
from fastapi.testclient import TestClient
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel
from services import launch


class RunBody(BaseModel):
    input: dict | None = None
    command: dict | None = None


def pick_region(state):
    region = interrupt({"ask": "Which region?"})
    return {"messages": [("ai", f"using {region}")]}


def make_agent():
    return StateGraph(MessagesState).add_node(pick_region).set_entry_point("pick_region").compile()


app = FastAPI()
app.state.saver = InMemorySaver()


@app.post("/threads/{thread_id}/runs")
async def runs(thread_id: str, body: RunBody, request: Request):
    return await launch(body, thread_id, request, make_agent)


if __name__ == "__main__":
    http = TestClient(app)
    http.post("/threads/a/runs", json={"input": {"messages": [{"content": "deploy"}]}})
    print(http.post("/threads/a/runs", json={"command": {"resume": "north"}}).json())
