"""Checks a workflow against a run's log, changing nothing."""

import contextlib
import re
import secrets
from collections.abc import Collection
from typing import Any, NoReturn

from wfengine.errors import Refused
from wfengine.running.entries import Created, Json
from wfengine.running.interpreter import NO_KEY, Unfinished, interpret, key_of
from wfengine.running.port import Failed
from wfengine.running.position import Arrival, Position, lineage
from wfengine.running.runs import Status
from wfengine.running.scopes import RunContext, RunInfo
from wfengine.running.signatures import signature_of
from wfengine.running.state import RunState
from wfengine.running.values import Schema, SchemaMismatch, fingerprint, schema_of
from wfengine.shape import (
    AnyStep,
    CommittedWorkflow,
    Foreach,
    Parallel,
    Questionnaire,
    descendants,
    quoted,
)

_INDEX = re.compile(r"[@#]\d+")


def input_schema(flow: CommittedWorkflow) -> Schema:
    return schema_of(Any if flow.input is None else flow.input)


def stored_input(flow: CommittedWorkflow, input: Any) -> Json:
    """Raises `Refused` for what cannot start a run."""
    require_committed(flow)
    try:
        return input_schema(flow).store(input)
    except SchemaMismatch as mismatch:
        raise Refused(f"workflow {quoted(flow.name)} cannot take this input: {mismatch}") from None


def creation(run_id: str, flow: CommittedWorkflow, input: Json, launch: Json) -> Created:
    created: Created = {"event": "created", "run": run_id, "workflow": flow.name, "input": input}
    created["nonce"] = secrets.token_hex(4)
    if flow.version is not None:
        created["version"] = flow.version
    return {**created, "launch": launch} if launch else created


def require_same_start(state: RunState, flow: CommittedWorkflow, input: Json) -> None:
    """For `start` with an id that exists. The version may differ, as across a deployment."""
    if flow.name != state.workflow:
        raise Refused(f"run {quoted(state.id)} exists, as a run of {quoted(state.workflow)}")
    given = [input, state.input]
    with contextlib.suppress(SchemaMismatch):  # A set is stored as a list, in any order.
        given += [input_schema(flow).restore(each) for each in given]
    digests = list(map(fingerprint, given))
    if all(ours != theirs for ours, theirs in zip(digests[::2], digests[1::2], strict=True)):
        raise Refused(f"run {quoted(state.id)} exists, with another input")


def version_in_words(version: str | None) -> str:
    return "no version" if version is None else f"version {quoted(version)}"


def require_committed(flow: object) -> None:
    if not isinstance(flow, CommittedWorkflow):
        hint = ": call .commit() on it" if hasattr(flow, "commit") else ""
        raise Refused(f"only a committed workflow can be run, not {quoted(flow)}{hint}")


def refuse_resume(state: RunState, reason: str, kind: type[Refused] = Refused) -> NoReturn:
    raise kind(f"run {state.id} cannot be resumed: {reason}")


async def verify_replay(flow: CommittedWorkflow, state: RunState, deps: Any) -> "Replay":
    """Raises `Refused` if the run cannot go on with this workflow."""
    if flow.name != state.workflow:
        refuse_resume(state, f"it is a run of {quoted(state.workflow)}, not of {quoted(flow.name)}")
    if flow.version != state.version:
        own, given = version_in_words(state.version), version_in_words(flow.version)
        refuse_resume(state, f"it has {own}, and this workflow has {given}")
    try:
        info = RunInfo(state.id, input_schema(flow).restore(state.input), deps)
    except SchemaMismatch as mismatch:
        refuse_resume(state, f"its input no longer fits the workflow's schema: {mismatch}")
    replay = Replay(flow, state, info)
    if not await replay.reaches_the_end() and state.status is Status.COMPLETED:
        refuse_resume(state, "it has completed, and the workflow has changed since")
    replay.require_all_reached()
    return replay


class Replay:
    """Goes as far as the log does, or as it would without the answers at the paths `left_out`."""

    is_draining = False

    def __init__(
        self,
        flow: CommittedWorkflow,
        state: RunState,
        info: RunInfo,
        left_out: Collection[str] = (),
    ) -> None:
        self._flow = flow
        self._state = state
        self._left_out = left_out
        self.info = info
        self.output: Any = None
        """If the log holds all that the workflow needs."""
        self.waiting: dict[str, Arrival] = {}
        self._answered: dict[str, Arrival] = {}
        self._reached: dict[str, None] = {}
        """The steps that have a result or a question in the log, in the order of reaching them."""
        self._decided: set[str] = set()
        self._failure: Failed | None = None

    async def reaches_the_end(self) -> bool:
        try:
            self.output = await interpret(self._flow, Position(self.info), self)
        except Unfinished:
            return False
        return True

    async def step(self, step: AnyStep[Any], ctx: RunContext) -> Any:
        state, path = self._state, ctx.path
        if path in state.decisions:
            key = key_of(self, step, ctx)
            self.decide(path, {"key": None if key is NO_KEY else key})
        was_asked = path in state.questions.askings
        if was_asked or path in state.outputs or path in state.given_up:
            self._reached[path] = None
        if path in state.given_up:
            return None
        if path in state.questions.pending:
            self.waiting[path] = step, ctx
        if path not in state.outputs or path in self._left_out:
            raise Unfinished
        if isinstance(step, Questionnaire) and "basis" in state.questions.askings.get(path, ()):
            self._answered[path] = step, ctx
        try:
            return signature_of(step).output.restore(state.outputs[path])
        except SchemaMismatch as mismatch:
            refuse_resume(
                state,
                f"the recorded output of {quoted(path)} no longer fits its schema: {mismatch}",
            )

    def decide(self, path: str, decision: Json) -> None:
        self._decided.add(path)
        recorded = self._state.decisions.get(path, decision)
        if recorded != decision:
            before, now = _in_words(recorded), _in_words(decision)
            refuse_resume(self._state, f"{quoted(path)} decided {before}, but now decides {now}")

    def fail(self, path: str, failure: Failed) -> NoReturn:
        self._failure = self._failure or failure
        raise Unfinished

    def width_of(self, concurrency: int, count: int) -> int:
        return concurrency

    def require_all_reached(self) -> None:
        state = self._state
        for path in (*state.outputs, *sorted(state.given_up), *state.questions.pending):
            if path not in self._reached:
                cause = (
                    self._failure.message if self._failure else "a step was added, moved or removed"
                )
                refuse_resume(
                    state,
                    f"the workflow no longer leads to {quoted(path)}, which is in the log: {cause}",
                )

    def unused_answers(self) -> dict[str, Arrival]:
        """The answered questionnaires after which no step has yet finished or asked.

        Those asked in format 1 are left out, since it cannot be told whether they have changed.
        """
        if not self._answered or self._state.status is Status.COMPLETED:
            return {}
        overlapping = {
            path
            for path, node in descendants(self._flow)
            if isinstance(node, Parallel) or (isinstance(node, Foreach) and node.concurrency > 1)
        }
        latest = {parent: segment for path in self._reached for parent, segment in lineage(path)}
        return {
            path: arrival
            for path, arrival in self._answered.items()
            if all(
                latest[parent] == segment or _INDEX.sub("", parent) in overlapping
                for parent, segment in lineage(path)
            )
        }

    async def decisions_after(self, answers: Collection[str]) -> list[str]:
        """The paths of the logged decisions that the run comes to only past these answers."""
        shorter = Replay(self._flow, self._state, self.info, answers)
        await shorter.reaches_the_end()
        return sorted((self._decided - shorter._decided) & self._state.decisions.keys())


def _in_words(decision: Json) -> str:
    match decision:
        case {"items": count, "digest": digest}:
            return f"on {count} items (digest {digest[:8]})"
        case {"arms": arms}:
            return f"on {', '.join(map(quoted, arms)) or 'no arm'}"
        case {"key": key}:
            return f"on the resume key {quoted(key)}"
        case {"again": again}:
            return "to go round again" if again else "to stop"
    return str(decision)
