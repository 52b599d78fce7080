from fastapi import FastAPI
from fastapi.testclient import TestClient
from service import Assistant

app = FastAPI()
assistant = Assistant()


@app.post("/chat/{session_id}")
async def chat(session_id: str, text: str):
    return {"messages": await assistant.answer(text, session_id)}


if __name__ == "__main__":
    print(TestClient(app).post("/chat/a?text=book").json())
