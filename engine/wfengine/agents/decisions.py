"""Calls that wait for a person, and what the person decided about each."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic_ai import DeferredToolResults, ToolDenied, ToolsetTool

from wfengine.agents.approved_calls import ApprovedCalls
from wfengine.agents.edits import fault_in
from wfengine.agents.given_tools import signature_of_tool
from wfengine.running.gates import ToolCall, change_in_tools, decided_calls

Offered = Mapping[str, ToolsetTool[Any]]

_REMOVED = "removed"
"""In place of a signature, once the person has been told that the tool is gone."""


class PendingCalls(NamedTuple):
    """A turn ended on tool calls that wait for a person."""

    calls: list[ToolCall]
    signatures: Mapping[str, str]
    """Of their tools, by name. Format 1 has none."""
    violation: str | None = None
    """Why the calls are asked about a second time."""

    @classmethod
    def of(
        cls, calls: list[ToolCall], offered: Offered, violation: str | None = None
    ) -> "PendingCalls":
        signatures = {
            call.name: signature_of_tool(offered[call.name]) if call.name in offered else _REMOVED
            for call in calls
        }
        return cls(calls, signatures, violation)


class AskAgain(Exception):
    """An answer does not fit the tools as they are now, and none of it has been applied."""

    def __init__(self, pending: PendingCalls) -> None:
        self.pending = pending


def denial(reason: str) -> ToolDenied:
    return ToolDenied(f"The call was not approved. {reason}".strip())


class Decision:
    """A person's answer to `PendingCalls`, during one attempt to carry it out."""

    def __init__(
        self, asked: PendingCalls, answer: Mapping[str, Any], approved: ApprovedCalls
    ) -> None:
        self.approved = approved
        self._signatures = asked.signatures
        self._is_checked = False
        self._shown = asked.calls
        self._decided = decided_calls(asked.calls, answer)
        self.edited = [each.call for each in self._decided if each.approve and each.is_edited]

    async def as_results(self) -> DeferredToolResults:
        """A call that an earlier attempt started gets that result, whatever its tool is now."""
        results = DeferredToolResults()
        for call, approve, reason, _ in self._decided:
            if self.approved.has_started(call.id):
                results.calls[call.id] = await self.approved.result_of(call.id)
            else:
                results.approvals[call.id] = approve or denial(reason)
        return results

    def check(self, offered: Offered) -> None:
        """Raises `AskAgain`. Only the first offer counts: the calls are made right after it."""
        if self._is_checked:
            return
        self._is_checked = True
        started = [call for call in self._shown if self.approved.has_started(call.id)]
        waiting = [call for call in self._shown if call not in started]
        now = PendingCalls.of(waiting, offered).signatures
        # Format 1 recorded a tool's name alone, so only its removal can be noticed.
        before = {
            name: self._signatures.get(name, now[name] if name in offered else "") for name in now
        }
        changed = {name: signature for name, signature in before.items() if signature != now[name]}
        ids = {call.id for call in waiting}
        fault = change_in_tools(changed, {name: now[name] for name in now if name in offered})
        if fault := fault or fault_in([each for each in self.edited if each.id in ids], offered):
            notes = (f"{call} has been started, and will not run again" for call in started)
            raise AskAgain(PendingCalls.of(self._shown, offered, "; ".join([fault, *notes])))
