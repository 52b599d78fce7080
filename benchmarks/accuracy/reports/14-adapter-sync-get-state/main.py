from contextlib import asynccontextmanager

from adapter import GraphAdapter
from fastapi import FastAPI, Request
from fastapi.testclient import TestClient
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import MessagesState, StateGraph

workflow = StateGraph(MessagesState)
workflow.add_node("chat", lambda s: {"messages": [("ai", "hi")]})
workflow.set_entry_point("chat")


@asynccontextmanager
async def lifespan(app: FastAPI):
    async with AsyncSqliteSaver.from_conn_string(":memory:") as saver:
        app.state.adapter = GraphAdapter(name="chat", graph=workflow.compile(checkpointer=saver))
        yield


app = FastAPI(lifespan=lifespan)


@app.post("/agent/{thread_id}")
async def run(thread_id: str, request: Request):
    return [
        e async for e in request.app.state.adapter.execute(thread_id=thread_id, messages=["hi"])
    ]


if __name__ == "__main__":
    with TestClient(app) as http:
        print(http.post("/agent/a").json())
