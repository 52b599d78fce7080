"""Other modules from which people import what the table has, as an editor may suggest."""

from collections.abc import Iterator, Mapping
from typing import Any

_MIDDLEWARE = "langchain.agents.middleware"

# By the module that the table knows: each other module, with the names that it offers too.
_ALSO_IN = {
    "langgraph.types": {"langgraph.graph.state": "Command Send"},
    "langchain_core.runnables": {
        "langchain_core.runnables.base": "RunnableConfig RunnableLambda chain",
        "langgraph.graph.state": "RunnableConfig",
        "langgraph.types": "RunnableConfig",
    },
    "langchain_core.tools": {
        "langchain_core.tools.simple": "Tool Tool.from_function",
        "langchain_core.tools.structured": "StructuredTool StructuredTool.from_function",
    },
    _MIDDLEWARE: {
        f"{_MIDDLEWARE}.{module}": name
        for module, name in (
            ("context_editing", "ContextEditingMiddleware"),
            ("file_search", "FilesystemFileSearchMiddleware"),
            ("model_call_limit", "ModelCallLimitMiddleware"),
            ("model_fallback", "ModelFallbackMiddleware"),
            ("model_refusal", "ModelRefusalMiddleware"),
            ("model_retry", "ModelRetryMiddleware"),
            ("model_router", "ModelRouterMiddleware"),
            ("pii", "PIIMiddleware"),
            ("summarization", "SummarizationMiddleware"),
            ("todo", "TodoListMiddleware"),
            ("tool_call_limit", "ToolCallLimitMiddleware"),
            ("tool_emulator", "LLMToolEmulator"),
            ("tool_error", "ToolErrorMiddleware"),
            ("tool_retry", "ToolRetryMiddleware"),
            ("tool_selection", "LLMToolSelectorMiddleware"),
        )
    },
}


def aliases_in(table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for known, others in _ALSO_IN.items():
        for module, names in others.items():
            yield from ((f"{module}.{name}", table[f"{known}.{name}"]) for name in names.split())
