from fake import once
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ModelResponse, wrap_model_call
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import interrupt


class TryAgain(AgentMiddleware):
    def __init__(self, attempts=2, retry_on=(Exception,)):
        super().__init__()
        self.attempts = attempts
        self.retry_on = retry_on

    def _give_up(self, exc):
        return ModelResponse(result=[AIMessage(f"model failed: {type(exc).__name__}")])

    def wrap_model_call(self, request, handler):
        for n in range(self.attempts + 1):
            try:
                return handler(request)
            except Exception as exc:
                if not isinstance(exc, self.retry_on) or n == self.attempts:
                    return self._give_up(exc)


@wrap_model_call
def confirm_spend(request, handler):
    if interrupt("Use the costly model?") != "yes":
        return ModelResponse(result=[AIMessage("skipped")])
    return handler(request)


agent = create_agent(
    once(), [], middleware=[TryAgain(), confirm_spend], checkpointer=InMemorySaver()
)
result = agent.invoke({"messages": ["go"]}, {"configurable": {"thread_id": "r"}})
print("__interrupt__" in result, result["messages"][-1].content)
