"""Every public name of LangGraph and its peers is modelled, or listed here with the reason."""

import json
import subprocess

import pytest

from tests.linter.real_frameworks import PYTHON, environment, needs_frameworks
from wflint.frameworks.langgraph import graphs, model
from wflint.frameworks.langgraph.table import TABLE

LIST_NAMES = """
import importlib, json, sys
from langgraph.graph.state import CompiledStateGraph, StateGraph
names = {name: importlib.import_module(name).__all__ for name in sys.argv[1:]}
for kind in (CompiledStateGraph, StateGraph):
    names[kind.__name__] = [name for name in dir(kind) if not name.startswith("_")]
print(json.dumps(names))
"""

# These neither build, run, wrap, pause nor resume: types, data, settings and descriptions.
HARMLESS = {
    "langgraph.graph": "add_messages MessagesState",
    "langgraph.func": "",
    "langgraph.types": """
        All CachePolicy CheckpointPayload CheckpointStreamPart CheckpointTask Checkpointer
        CustomStreamPart DebugPayload DebugStreamPart Durability GraphOutput Interrupt
        MessagesStreamPart Overwrite PregelExecutableTask PregelTask RetryPolicy StateSnapshot
        StateUpdate StreamMode StreamPart StreamWriter TaskPayload TaskResultPayload TasksStreamPart
        TimeoutPolicy ToolsPayload ToolsStreamPart TracePolicy UpdatesStreamPart ValuesStreamPart
        ensure_valid_checkpointer omit_payload
    """,
    "langgraph.prebuilt": """
        InjectedState InjectedStore ToolCallTransformer ToolRuntime ValidationNode tools_condition
    """,
    "langchain.agents": "AgentState",
    "langchain.agents.middleware": """
        AgentState BM25ToolRetriever ClearToolUsesEdit CodexSandboxExecutionPolicy
        DockerExecutionPolicy EmbeddingToolRetriever ExtendedModelResponse HostExecutionPolicy
        InputAgentState ModelCallResult ModelChoice ModelRequest ModelResponse OutputAgentState
        PIIDetectionError PIIMatch RedactionRule Runtime ToolCallRequest TracePolicy TriggerClause
        configure_trace_policy hook_config omit_payload
    """,
    "langchain.tools": """
        InjectedState InjectedStore InjectedToolArg InjectedToolCallId ToolException ToolRuntime
    """,
    "deepagents": """
        AsyncSubAgent DeepAgentState FilesystemPermission FsToolName GeneralPurposeSubagentProfile
        HarnessProfile HarnessProfileConfig ProviderProfile __version__ register_harness_profile
        register_provider_profile
    """,
    "langgraph_supervisor": "create_forward_message_tool",
    "langgraph_swarm": "SwarmState",
    "StateGraph": "",
    "CompiledStateGraph": """
        InputType OutputType aclear_cache aget_graph aget_subgraphs attach_branch attach_edge
        attach_node cache cache_policy checkpointer clear_cache config config_schema config_specs
        context_schema get_config_jsonschema get_context_jsonschema get_graph get_input_jsonschema
        get_input_schema get_name get_output_jsonschema get_output_schema get_prompts get_subgraphs
        input_schema name output_schema retry_policy step_timeout store stream_channels
        stream_channels_asis stream_channels_list stream_eager stream_mode
    """,
}

# These give something unknown, so the agent or graph that uses one is taken to be incomplete.
LEFT_UNKNOWN = {
    "langchain.agents.middleware": """
        AutoModeMiddleware ProviderToolSearchMiddleware ShellToolMiddleware ToolSearchMiddleware
    """,
    "deepagents": "AsyncSubAgentMiddleware RubricMiddleware",
    "langgraph_swarm": "add_active_agent_router",
    "CompiledStateGraph": "assign atransform map pick pipe transform",
}


@pytest.fixture(scope="module")
def public_names():
    modules = [name for name in HARMLESS if name.islower()]
    command = [PYTHON, "-c", LIST_NAMES, *modules]
    return json.loads(subprocess.check_output(command, env=environment(), timeout=120))


def modelled(owner):
    methods = {"StateGraph": graphs.BUILDER_METHODS, "CompiledStateGraph": model.METHODS}
    split = (name.rpartition(".") for name in TABLE)
    return set(methods.get(owner) or (name for module, _, name in split if module == owner))


@needs_frameworks
def test_no_public_name_is_overlooked(public_names):
    overlooked = {
        f"{owner}.{name}"
        for owner, names in public_names.items()
        for name in set(names) - modelled(owner)
        if name not in f"{HARMLESS[owner]} {LEFT_UNKNOWN.get(owner, '')}".split()
    }
    assert overlooked == set()
