from base import GraphAgent
from fastapi import FastAPI
from fastapi.testclient import TestClient
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel


class Run(BaseModel):
    thread_id: str
    prompt: str = ""
    state: dict | None = None


def sign_off(state):
    return {"messages": [("ai", f"{interrupt('Publish?')} for {len(state['messages'])} messages")]}


class Writer(GraphAgent):
    @property
    def workflow(self):
        graph = StateGraph(MessagesState)
        graph.add_node("sign_off", sign_off)
        graph.add_edge(START, "sign_off")
        return graph


app = FastAPI()


@app.post("/generate")
async def generate(run: Run):
    agent = Writer(checkpointer=InMemorySaver())
    return [str(update) async for update in agent.invoke(run)]


if __name__ == "__main__":
    http = TestClient(app)
    http.post("/generate", json={"thread_id": "a", "prompt": "draft"})
    print(http.post("/generate", json={"thread_id": "a", "state": {"resume_with": "yes"}}).json())
