"""Runs or resumes a workflow that pays once, in a process that a test may race or kill."""

import os
import signal
import sys
from pathlib import Path

from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from wfengine import AgentStep, Refused, Runner, Workflow, requires_approval
from wfengine.store.conversations import Conversation

APPROVAL = {"agent": {"approve": True}}


def reply(messages, info):
    if len(messages) == 1:
        return ModelResponse([ToolCallPart("pay", {})])
    return ModelResponse([TextPart(f"{messages[-1].parts[0].content} ({len(messages)} messages)")])


def paying(ledger, after_paying=lambda: None):
    @requires_approval
    def pay() -> str:
        with ledger.open("a") as file:
            file.write("paid\n")
        after_paying()
        return "Paid."

    step = AgentStep("agent", prompt="Pay.", tools=[pay], approval="durable")
    return Workflow("flow", model=FunctionModel(reply)).then(step).commit()


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def main(store, run_id, ledger, fate):
    flow = paying(Path(ledger), die) if fate == "die in the tool" else paying(Path(ledger))
    if fate == "die before the log":
        append = Conversation.append
        Conversation.append = lambda *arguments: (append(*arguments), die())
    print("ready", flush=True)
    sys.stdin.read()
    try:
        print(Runner(store).resume_sync(flow, run_id, APPROVAL).status)
    except Refused:
        print("refused")


if __name__ == "__main__":
    main(*sys.argv[1:])
