"""Runs an agent from a prompt or an answer until it has a result or needs a person."""

import asyncio
import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from pydantic_ai import (
    Agent,
    AgentRunResult,
    DeferredToolRequests,
    DeferredToolResults,
    ModelMessage,
    NativeOutput,
    PromptedOutput,
    RunUsage,
    TextOutput,
    ToolCallPart,
    UnexpectedModelBehavior,
    UsageLimits,
)
from pydantic_ai.models import Model

from wfengine.agents.api_keys import api_keys_of
from wfengine.agents.approved_calls import ApprovedCalls
from wfengine.agents.decisions import AskAgain, Decision, PendingCalls, denial
from wfengine.agents.given_tools import as_toolset
from wfengine.agents.history import History
from wfengine.agents.replies import ReplyChecks, reopen_skipped_calls
from wfengine.agents.tool_threads import ToolThreads
from wfengine.agents.toolbox import Toolbox, ToolUse
from wfengine.running.gates import ToolCall
from wfengine.store.approvals import CallRecords
from wfengine.store.conversations import Conversation

MAX_REQUESTS_A_TURN = 200

_EDITED = "The person who approved your last tool calls changed some arguments to those now shown."
_CUT_OFF = {"length": "at the model's output limit", "error": "by an error at the provider"}


class Questions(BaseModel):
    """Ask a person for what you need to know before you can give your result."""

    questions: list[str] = Field(min_length=1)


@dataclass(frozen=True)
class AgentConfig:
    """What an agent is for one turn."""

    model: Model
    tools: Sequence[Any]
    output: Any
    approval: str
    deps: Any
    instructions: str | None = None
    asks: bool = False
    tokens_left: int | None = None
    max_output_repairs: int = 2
    read_only: bool = False
    hold_changes: bool = False


class Answer(NamedTuple):
    """What a person said about the calls that the last turn ended on."""

    asked: PendingCalls
    approval: Any
    """An `Approval`, as JSON."""
    records: CallRecords


class Turn:
    """`usage` stays readable if the turn fails. The conversation grows only if it does not.

    `scope` names the turn among all others, and is the same for every attempt at it.
    """

    def __init__(
        self,
        config: AgentConfig,
        conversation: Conversation,
        scope: str,
        report: Callable[[dict[str, Any]], None] = lambda _: None,
    ) -> None:
        self._config = config
        self._conversation = conversation
        self._usage = RunUsage()
        self._api_keys = api_keys_of(config.model)
        self._use = ToolUse(scope, report)
        self._approved: ApprovedCalls | None = None
        self.threads = ToolThreads()

    @property
    def usage(self) -> dict[str, int]:
        return {
            name: getattr(self._usage, name)
            for name in ("requests", "input_tokens", "output_tokens")
        }

    @property
    def has_called_tools(self) -> bool:
        return bool(self._use.calls)

    async def take(self, opening: str | Answer, deadline: asyncio.Timeout | None = None) -> Any:
        """Gives the agent's output, its `Questions`, or `PendingCalls`."""
        config = self._config
        history = History(self._conversation)
        toolbox = Toolbox(
            as_toolset(config.tools), self._use, config.read_only, config.hold_changes
        )
        agent = Agent(
            config.model,
            output_type=[*_outputs(config), DeferredToolRequests],
            instructions=config.instructions,
            deps_type=object,
            retries={"output": config.max_output_repairs},
            toolsets=[toolbox],
            capabilities=[ReplyChecks()],
            name="wfengine",
        )
        added: list[ModelMessage] = []
        # Toolsets stay open for as long as an approved call may be using them.
        async with agent:
            try:
                output = await self._converse(agent, opening, history, added)
            except AskAgain as again:
                return again.pending
            except BaseException as error:
                if self._approved:
                    await self._approved.wind_down(error, deadline)
                raise
        history.append(added, self._api_keys)
        return output

    async def _converse(
        self,
        agent: Agent[object, Any],
        opening: str | Answer,
        history: History,
        added: list[ModelMessage],
    ) -> Any:
        note = None
        given: str | DeferredToolResults
        if isinstance(opening, Answer):
            history.require_waiting(opening.asked.calls)
            self._approved = ApprovedCalls(opening.records, self._api_keys)
            self._use.decision = Decision(opening.asked, opening.approval, self._approved)
            given = await self._use.decision.as_results()
            if edited := self._use.decision.edited:
                history.edit_calls({call.id: call.arguments for call in edited})
                note = _EDITED
        else:
            given = opening
        while True:
            result = await self._run(agent, given, [*history.messages, *added], note)
            self._use.decision = note = None
            added += result.new_messages()
            calls = self._held_calls(result.output, added)
            if not calls:
                return result.output
            if self._config.approval == "durable":
                shown = [
                    ToolCall(call.tool_name, call.args_as_dict(), call.tool_call_id)
                    for call in calls
                ]
                return PendingCalls.of(shown, self._use.offered)
            verdict = self._config.approval == "allow" or denial("This tool may not be used here.")
            given = DeferredToolResults(approvals={call.tool_call_id: verdict for call in calls})

    async def _run(
        self,
        agent: Agent[object, Any],
        given: str | DeferredToolResults,
        messages: list[ModelMessage],
        note: str | None,
    ) -> AgentRunResult[Any]:
        config = self._config
        prompt, results = (given, None) if isinstance(given, str) else (None, given)
        with agent.using_thread_executor(self.threads):
            result = await agent.run(
                prompt,
                message_history=messages,
                deferred_tool_results=results,
                instructions=note,
                deps=config.deps,
                usage=self._usage,
                usage_limits=UsageLimits(
                    request_limit=MAX_REQUESTS_A_TURN, total_tokens_limit=config.tokens_left
                ),
            )
        # Half a structure fails its schema, but half a text would pass for a result.
        is_text = isinstance(result.output, str) or isinstance(config.output, TextOutput)
        if is_text and (how := _CUT_OFF.get(result.response.finish_reason or "")):
            raise UnexpectedModelBehavior(f"the reply was cut off {how}")
        return result

    def _held_calls(self, output: Any, added: list[ModelMessage]) -> list[ToolCallPart]:
        if not isinstance(output, DeferredToolRequests):
            return reopen_skipped_calls(added, self._use.offered)
        if output.calls:
            name = output.calls[0].tool_name
            raise RuntimeError(f"the tool {name} deferred its call, which nothing here can finish")
        return output.approvals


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
