"""Runs an agent from a prompt or an answer until it has a result or needs a person."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError
from pydantic_ai import (
    Agent,
    AgentRunResult,
    DeferredToolRequests,
    DeferredToolResults,
    FunctionToolset,
    ModelMessage,
    ModelMessagesTypeAdapter,
    NativeOutput,
    PromptedOutput,
    RunUsage,
    Tool,
    ToolDenied,
    UnexpectedModelBehavior,
    UsageLimits,
)
from pydantic_ai.models import Model

from wfengine.agents.api_keys import api_keys_of, redact
from wfengine.agents.tool_threads import ToolThreads
from wfengine.agents.toolbox import Toolbox
from wfengine.errors import Refused
from wfengine.running.gates import ToolCall
from wfengine.store.approvals import ApprovedCalls
from wfengine.store.conversations import Conversation

MAX_REQUESTS_A_TURN = 200


class Questions(BaseModel):
    """Ask a person for what you need to know before you can give your result."""

    questions: list[str] = Field(min_length=1)


@dataclass(frozen=True)
class AgentConfig:
    """What an agent is for one turn."""

    model: Model
    tools: Sequence[Tool[Any]]
    output: Any
    approval: str
    deps: Any
    instructions: str | None = None
    asks: bool = False
    tokens_left: int | None = None
    max_output_repairs: int = 2


class Decision(NamedTuple):
    """What was decided about the tool calls that a turn ended on."""

    calls: Sequence[ToolCall]
    approve: bool
    reason: str = ""
    approved: ApprovedCalls | None = None

    def as_results(self) -> DeferredToolResults:
        denial = ToolDenied(f"The call was not approved. {self.reason}".strip())
        return DeferredToolResults(
            approvals={call.id: self.approve or denial for call in self.calls}
        )


class PendingCalls(NamedTuple):
    """A turn ended on tool calls that wait for a person."""

    calls: list[ToolCall]


class Turn:
    """`usage` stays readable if the turn fails. The conversation grows only if it does not."""

    def __init__(self, config: AgentConfig, conversation: Conversation) -> None:
        self._config = config
        self._conversation = conversation
        self._usage = RunUsage()
        self._api_keys = api_keys_of(config.model)
        self.threads = ToolThreads()

    @property
    def usage(self) -> dict[str, int]:
        return {
            name: getattr(self._usage, name)
            for name in ("requests", "input_tokens", "output_tokens")
        }

    async def take(self, opening: str | Decision) -> Any:
        """Gives the agent's output, its `Questions`, or the calls that are `PendingCalls`."""
        config = self._config
        history = self._history()
        added: list[ModelMessage] = []
        agent = Agent(
            config.model,
            output_type=[*_outputs(config), DeferredToolRequests],
            instructions=config.instructions,
            deps_type=object,
            retries={"output": config.max_output_repairs},
            name="wfengine",
        )
        async with agent:
            while True:
                result = await self._run(agent, opening, [*history, *added])
                added += result.new_messages()
                output = result.output
                if isinstance(output, DeferredToolRequests):
                    output = _held(output)
                if not isinstance(output, PendingCalls) or config.approval == "durable":
                    break
                opening = Decision(
                    output.calls, config.approval == "allow", "This tool may not be used here."
                )
        lines = (ModelMessagesTypeAdapter.dump_json([each])[1:-1] for each in added)
        self._conversation.append([redact(self._api_keys, line) for line in lines])
        return output

    def _history(self) -> list[ModelMessage]:
        lines = self._conversation.read()
        try:
            return ModelMessagesTypeAdapter.validate_json(b"[%b]" % b",".join(lines))
        except ValidationError as error:
            fault = error.errors()[0]["msg"]
            raise Refused(f"{self._conversation.path} is damaged: {fault}") from None

    async def _run(
        self, agent: Agent[object, Any], opening: str | Decision, history: list[ModelMessage]
    ) -> AgentRunResult[Any]:
        config = self._config
        prompt, decision = (opening, None) if isinstance(opening, str) else (None, opening)
        approved = decision.approved if decision else None
        with agent.using_thread_executor(self.threads):
            result = await agent.run(
                prompt,
                message_history=history,
                deferred_tool_results=decision.as_results() if decision else None,
                toolsets=[Toolbox(FunctionToolset(list(config.tools)), approved, self._api_keys)],
                deps=config.deps,
                usage=self._usage,
                usage_limits=UsageLimits(
                    request_limit=MAX_REQUESTS_A_TURN, total_tokens_limit=config.tokens_left
                ),
            )
        # Half a structure fails its schema, but half a text would pass for a result.
        if isinstance(result.output, str) and result.response.finish_reason == "length":
            raise UnexpectedModelBehavior("the reply was cut off at the model's output limit")
        return result


def _held(requests: DeferredToolRequests) -> PendingCalls:
    if requests.calls:
        name = requests.calls[0].tool_name
        raise RuntimeError(f"the tool {name} deferred its call, which nothing here can finish")
    return PendingCalls(
        [
            ToolCall(call.tool_name, call.args_as_dict(), call.tool_call_id)
            for call in requests.approvals
        ]
    )


def _outputs(config: AgentConfig) -> list[Any]:
    output = str if config.output is None else config.output
    if not config.asks:
        return [output]
    if not isinstance(output, NativeOutput | PromptedOutput):
        return [output, Questions]
    # These modes take one marker for all kinds of output.
    marker = copy.copy(output)
    marker.outputs = [
        *(output.outputs if isinstance(output.outputs, list | tuple) else [output.outputs]),
        Questions,
    ]
    return [marker]
