from agent import graph
from fastapi import FastAPI
from fastapi.testclient import TestClient
from langgraph.types import Command

app = FastAPI()


@app.post("/talk/{thread}")
async def talk(thread: str, body: dict):
    given = Command(resume=body["answer"]) if body.get("answer") else {"messages": [body["text"]]}
    return [str(c) async for c in graph.astream(given, {"configurable": {"thread_id": thread}})]


if __name__ == "__main__":
    http = TestClient(app)
    http.post("/talk/a", json={"text": "go"})
    http.post("/talk/a", json={"answer": "yes"})
