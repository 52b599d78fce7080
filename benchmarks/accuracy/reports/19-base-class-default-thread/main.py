from agents_lib import ChatHelper
from flask import Flask, request
from langgraph.checkpoint.memory import InMemorySaver

app = Flask(__name__)
store = InMemorySaver()


@app.route("/chat/<user>", methods=["POST"])
def chat(user):
    helper = ChatHelper(workspace=user, checkpointer=store)
    return helper.invoke(request.json["text"])["messages"][-1].content


if __name__ == "__main__":
    http = app.test_client()
    http.post("/chat/ann", json={"text": "from ann"})
    print(http.post("/chat/bo", json={"text": "from bo"}).text)
