"""Scripted models, and tools that leave a trace."""

from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from wfengine import Task, read_only, requires_approval

PAY = ("pay", {"amount": 5})
LOOK = ("look", {})
NOTE = ("note", {})


class Script(FunctionModel):
    """Each conversation gets the replies in order: text, a call, a list of calls or an error."""

    def __init__(self, *replies):
        super().__init__(self._reply)
        self.replies = replies
        self.offered = []
        self.heard = []

    def _reply(self, messages, info):
        self.offered.append({tool.name for tool in info.function_tools})
        self.heard.append(" ".join(str(part.content) for part in messages[-1].parts))
        reply = self.replies[sum(isinstance(each, ModelResponse) for each in messages)]
        if callable(reply):
            reply = reply(self.heard[-1])
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, str):
            return ModelResponse([TextPart(reply)])
        calls = reply if isinstance(reply, list) else [reply]
        return ModelResponse([ToolCallPart(*call) for call in calls])


class Bank:
    def __init__(self):
        self.calls = []

        @requires_approval
        def pay(amount: int) -> str:
            self.calls.append("pay")
            return f"paid {amount}"

        @read_only
        def look() -> str:
            self.calls.append("look")
            return "one invoice"

        def note() -> str:
            self.calls.append("note")
            return "noted"

        self.tools = [pay, look, note]

    def task(self, *replies, **options):
        return Task("Pay the invoice.", Script(*replies), self.tools, **options)

    def pausing(self, kind):
        """Pauses at a gate of this kind, and pays once when approved."""
        if kind == "plan":
            return self.task("I will pay.", PAY, "done", review="plan", approval="allow")
        policy = {"approval": "durable"} if kind == "approval" else {"review": "dry_run"}
        return self.task(PAY, "done", **policy)


def verdict(accepted, objections=""):
    return ("final_result", {"accepted": accepted, "objections": objections})


def sessions(store):
    return {folder.name for folder in store.glob("tasks/*")}


def contents(store):
    return {path: path.read_bytes() for path in store.rglob("*.json*")}
