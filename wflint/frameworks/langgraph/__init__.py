"""The front end for LangGraph, and for LangChain's agents, which are graphs."""

from wflint.source.triage import NEVER, Signs

_PACKAGES = ("deepagents", "langchain", "langchain_core", "langgraph")
_BUILDS = r"add_(node|sequence)\(|ToolNode\("
_MISHANDLES = (
    r"\bexcept\b|finally:|suppress\(|retry|backoff|gather\(|TaskGroup|create_task\(|Executor\("
    r"|\bfor [\w, ]+ in|\bwhile |\.a?(invoke|batch)\("
)
_RUNS = rb"\.a?(invoke|stream|stream_events|batch)\("
_MAKES_AGENT = r"create_(deep_|react_)?agent\("
_RESUMES = r"Command(\[.*\])?\((?s:.{0,200}?)\bresume ?="
_AT_ONCE = r"gather\(|TaskGroup\(|create_task\(|ensure_future\(|Executor\(|batch\("
_STARTS_AFRESH = r"MemorySaver\(|\A(?=(?s:.*)thread_id)(?s:.*)(uuid[147]|token_hex|token_urlsafe)\("

_PAUSE = Signs(
    _PACKAGES,
    seed=(
        rb"import[^\n]*\binterrupt\b|\n +interrupt(,| as )|types\.interrupt\("
        rb"|langgraph[.\w]* import \*|langgraph(\.| import )types as ",
    ),
    names="interrupt",
    near=_MISHANDLES,
    far=rf"{_BUILDS}|{_RESUMES}|middleware ?=",
)
_GATE = Signs(
    _PACKAGES,
    seed=(rb"interrupt_on ?=|HumanInTheLoopMiddleware\(",),
    names="interrupt_on HumanInTheLoopMiddleware",
    own=_MAKES_AGENT,
    near=rf"{_BUILDS}|{_RESUMES}",
)
_RESUME = Signs(
    _PACKAGES,
    seed=(rb"resume ?=", rf"{_RESUMES}|Command as ".encode()),
    names="Command",
    own=rf"{_RESUMES} ?(None|\{{\}}|dict\(\))|{_STARTS_AFRESH}|(?<!\bre)\.compile\("
    rf"|{_MAKES_AGENT}|@entrypoint",
    near=_STARTS_AFRESH,
)
_OVERLAP = Signs(
    _PACKAGES,
    seed=(rb"thread_id([\"'] ?:|=)", _AT_ONCE.encode()),
    names="invoke ainvoke astream astream_events batch abatch",
    own=_AT_ONCE,
)
_NAMESPACE = Signs(
    _PACKAGES,
    seed=(rb"checkpoint_ns([\"'] ?:|[\"']\] ?=|=)(?! ?(\"\"|''|=))", _RUNS),
    names="checkpoint_ns",
)
_STATEFUL = Signs(_PACKAGES, seed=(rb"checkpointer ?= ?True",), names="checkpointer", far=_BUILDS)
# A helper that lets a pause through must be read, or its caller would seem to swallow it.
_PASSES_ON = Signs(
    _PACKAGES,
    seed=(rb"Graph(BubbleUp|Interrupt)",),
    names="GraphBubbleUp GraphInterrupt",
    own=NEVER,
)
_WRAPS_TOOLS = Signs(
    _PACKAGES, seed=(rb"wrap_tool_call",), names="wrap_tool_call awrap_tool_call", own=NEVER
)

SIGNS = (_PAUSE, _GATE, _RESUME, _OVERLAP, _NAMESPACE, _STATEFUL, _PASSES_ON, _WRAPS_TOOLS)
