from chat_graph import graph as chat_graph
from fastapi import APIRouter, FastAPI
from fastapi.testclient import TestClient
from graph_helpers import count_turns

router = APIRouter()


@router.post("/sessions/{session_id}")
async def say(session_id: str, text: str):
    return chat_graph.invoke({"messages": [text]}, {"configurable": {"thread_id": session_id}})[
        "messages"
    ][-1].content


@router.get("/sessions/{session_id}")
async def describe(session_id: str):
    return {"turns": await count_turns(chat_graph, session_id)}


app = FastAPI()
app.include_router(router)

if __name__ == "__main__":
    http = TestClient(app)
    http.post("/sessions/a?text=hi")
    print(http.get("/sessions/a").json())
