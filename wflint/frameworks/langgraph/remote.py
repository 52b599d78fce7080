"""Graphs that a LangGraph server runs, through `RemoteGraph` or the SDK."""

from collections.abc import Sequence

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.values import MISSING, External, Unknown, Value, alternatives
from wflint.frameworks.langgraph.commands import note_resume
from wflint.frameworks.langgraph.model import Runnable
from wflint.frameworks.pausing import Pause

TABLE = Table()


class Remote(Runnable):
    """The server keeps its checkpoints, and what it does is not in the project."""

    def own_pauses(self, vm: Interpreter) -> Sequence[Pause]:
        return ()


@TABLE.handles("langgraph.pregel.remote.RemoteGraph")
def _remote(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    return Remote(vm, call, External(call.at, "langgraph_api.checkpointer"))


@TABLE.handles("langgraph_sdk.schema.Command")
def _command(vm: Interpreter, call: Call, /, **fields: Value) -> Value:
    return call.more_named or Dict(dict(fields), at=call.whole)


def _run_on_a_server(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    """The client most often comes from a caller, so this goes by its `runs` and its `command`."""
    is_the_sdks = callee.access is not None and callee.access.steps[-2:-1] == ("runs",)
    for command in alternatives(call.named.get("command")) if is_the_sdks else ():
        if isinstance(command, Dict) and "resume" in command.slots:
            at = call.sites.get("command", call.at)
            note_resume(
                vm, at, command.slots["resume"], is_alone=len(command.slots) == 1, is_sent=True
            )
    return MISSING


TABLE.update(dict.fromkeys(("*.create", "*.stream", "*.wait"), _run_on_a_server))
