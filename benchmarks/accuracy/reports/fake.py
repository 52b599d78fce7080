"""An offline chat model that answers through a function of the messages."""

from collections.abc import Callable
from itertools import count

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

_ids = count(1)


def calls(*pairs):
    made = [{"name": name, "args": args, "id": f"call{next(_ids)}"} for name, args in pairs]
    return AIMessage("", tool_calls=made)


class Fake(BaseChatModel):
    reply: Callable

    @property
    def _llm_type(self):
        return "fake"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=self.reply(messages))])


def once(*pairs):
    """Calls these tools, then repeats the last result."""
    return Fake(
        reply=lambda m: (
            AIMessage(f"done: {m[-1].content}") if m[-1].type == "tool" else calls(*pairs)
        )
    )
