from functools import cached_property

from langgraph.graph import MessagesState, StateGraph


class BaseHelper:
    def __init__(self, workspace, checkpointer=None, thread_id=None):
        self.workspace = workspace
        self.checkpointer = checkpointer
        self.thread_id = thread_id or "helper"

    def make_config(self, **extra):
        base = {"configurable": {"thread_id": self.thread_id}, "tags": [type(self).__name__]}
        base.update(extra)
        return base

    @cached_property
    def compiled(self):
        return self._build().compile(checkpointer=self.checkpointer)

    def invoke(self, text, **extra):
        return self.compiled.invoke({"messages": [text]}, self.make_config(**extra))


class ChatHelper(BaseHelper):
    def _reply(self, state):
        return {
            "messages": [
                ("ai", " / ".join(m.content for m in state["messages"] if m.type == "human"))
            ]
        }

    def _build(self):
        return StateGraph(MessagesState).add_node("reply", self._reply).set_entry_point("reply")
