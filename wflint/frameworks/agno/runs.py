"""Runs and their continuations, and the databases and hosts that keep their sessions."""

from collections.abc import Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import Awaitable
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.sources import Source
from wflint.evaluate.values import MISSING, External, Unknown, Value, possible_items
from wflint.facts.values import Situation
from wflint.frameworks import describing
from wflint.frameworks.agno.model import FRAMEWORK, Component, Ran
from wflint.frameworks.agno.tools import items_of
from wflint.frameworks.composing import positions
from wflint.frameworks.pausing import note_pause, unconditional_place
from wflint.frameworks.sessions import Conversation, note_turn
from wflint.frameworks.stored_runs import InMemory, Started, started

TABLE = Table()

# Without one of these, nothing that a session holds gets into a later run.
_READ_THE_SESSION = (
    *("add_history_to_context", "add_history_to_messages", "read_chat_history"),
    *("add_session_summary_to_context", "enable_session_summaries", "enable_agentic_state"),
    *("add_team_history_to_members", "add_workflow_history_to_steps"),
    *("add_session_state_to_context", "read_tool_call_history"),
)


class Run(NamedTuple):
    place: Place
    component: Component | None
    started: Started
    needs_its_database: bool = False
    """A workflow always does, and an agent or a team if it is not handed its paused result."""


class Served(NamedTuple):
    """An `AgentOS`, which continues runs by their id."""

    place: Place
    components: Sequence[Component]
    has_a_database: bool
    situation: Situation


def database_of(vm: Interpreter, component: Component) -> Value:
    """Before version 2 it was called `storage`."""
    return vm.paths.known.refine(component.option("db") or component.options.get("storage"))


def _method(name: str) -> Native:
    is_async, is_resume = name.startswith("a"), name.endswith("continue_run")

    def run(
        vm: Interpreter, call: Call, component: Component, /, *given: Value, **options: Value
    ) -> Value:
        start, source = len(vm.events), Source("run", call.at)
        is_stream = options.get("stream", component.options.get("stream")) is True
        if is_resume:
            vm.call_unknown(
                External(call.at, f"agno.{name}"), call.with_arguments(*given, **options)
            )
        else:
            _note_turn(vm, call, component)
        if component.pause and vm.is_hosted and not is_resume:
            pause = note_pause(vm, call.at, FRAMEWORK, component.pause)
            vm.events.append(Ran(pause.place, pause, source))
        store = database_of(vm, component)
        began = started(vm, source, store, is_resume=is_resume, is_stream=is_stream)
        is_by_id = not (given or call.more_named or options.get("run_response"))
        is_cached = component.option("cache_session") not in (None, False)
        needs_it = component.kind == "Workflow" or (is_resume and is_by_id and not is_cached)
        vm.events.append(Run(began.place, component, began, needs_it))
        vm.risks += 1
        result = vm.tracked(source, "is the result of a run")
        if name.endswith("print_response") and not vm.is_hosted:
            vm.note_use(result, "shown", call.at)
        is_awaited = is_async and options.get("stream") in (None, False) and not is_stream
        return Awaitable(result, vm.events[start:], call.at) if is_awaited else result

    return Native(name, run)


def _continue_another(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    run = started(vm, Source("run", call.at), None, is_resume=True, is_stream=False)
    vm.events.append(Run(run.place, None, run))
    return MISSING


def _note_turn(vm: Interpreter, call: Call, component: Component) -> None:
    database, noun = database_of(vm, component), component.kind.lower()
    is_kept = database is not None or component.options.get("cache_session") is True
    if not (is_kept and component.messages and _reads_its_session(call, component)):
        return
    key = call.named.get("session_id") or component.option("session_id")
    at = component.place.at
    if key is None:  # It makes an id for its first run, and keeps to that.
        own = Conversation(FRAMEWORK, noun, at, component.messages)
        conversation = vm.memo.setdefault((_note_turn, component), own)
        note_turn(vm, call.at, conversation, component, may_overlap=True)
    elif _is_built_in(database):
        conversation = Conversation(FRAMEWORK, "session", at, key=describing.describe(vm, key))
        conversation.address = (describing.describe(vm, database),)
        conversation.store = database.memory if isinstance(database, InMemory) else None
        holder = database if isinstance(database, InMemory) else component
        note_turn(vm, call.at, conversation, holder, may_overlap=True)


def _reads_its_session(call: Call, component: Component) -> bool:
    """A team and a workflow hand their session on to their agents."""
    given = [call.named, *(each.options for each in positions(component, Component.held))]
    has_state = isinstance(component.options.get("session_state"), Dict)
    is_read = any(options.get(each) is True for options in given for each in _READ_THE_SESSION)
    return (has_state or is_read) and not call.more_named


def _is_built_in(database: Value) -> bool:
    return isinstance(database, InMemory) or (
        isinstance(database, Unknown) and database.qualified_name.startswith("agno.")
    )


@TABLE.handles("agno.db.in_memory.InMemoryDb", "agno.db.in_memory.in_memory_db.InMemoryDb")
def _in_memory(vm: Interpreter, call: Call) -> Value:
    return InMemory(vm, unconditional_place(vm, call.at), "InMemoryDb")


@TABLE.handles("agno.os.AgentOS", "agno.os.app.AgentOS")
def _serve(vm: Interpreter, call: Call, /, *given: Value, db: Value = None, **rest: Value) -> Value:
    lists = (items_of(vm, call, rest.get(name)) for name in ("agents", "teams", "workflows"))
    served = [each for one in lists for each in possible_items(one) if isinstance(each, Component)]
    place = unconditional_place(vm, call.at)
    vm.events.append(Served(place, served, db is not None, describing.situation(vm)))
    return vm.call_unknown(External(call.at, "agno.os.AgentOS"), call)


for _name in ("continue_run", "print_response", "run"):
    Component.methods.update({each: _method(each) for each in (_name, f"a{_name}")})
TABLE["*.continue_run"] = TABLE["*.acontinue_run"] = _continue_another
