from fastapi import FastAPI
from fastapi.testclient import TestClient
from offline import Counting
from strands import Agent

app = FastAPI()
_assistant = None


def assistant():
    global _assistant
    if _assistant is None:
        _assistant = Agent(model=Counting(), system_prompt="Be brief.", callback_handler=None)
    return _assistant


@app.post("/invocations")
async def invoke(payload: dict):
    agent = assistant()
    stream = agent.stream_async(payload.get("prompt"))
    return "".join([event["data"] async for event in stream if "data" in event])


if __name__ == "__main__":
    http = TestClient(app)
    http.post("/invocations", json={"session_id": "a", "prompt": "one"})
    print(http.post("/invocations", json={"session_id": "b", "prompt": "two"}).json())
