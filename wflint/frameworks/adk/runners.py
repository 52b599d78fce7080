"""Apps, runners, and the messages that answer a pause."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Table
from wflint.evaluate.places import Place
from wflint.evaluate.reachable import reached_from
from wflint.evaluate.values import MISSING, NO_FORKS, External, Forks, Unknown, Value, alternatives
from wflint.facts.values import Constant, Data, Situation, Text, open_parts
from wflint.frameworks import describing
from wflint.frameworks.adk.agents import as_unit, settled
from wflint.frameworks.adk.delegation import delegate
from wflint.frameworks.adk.model import FRAMEWORK, Unit
from wflint.frameworks.adk.sessions import Service, note_id
from wflint.frameworks.composing import Configured
from wflint.frameworks.pausing import unconditional_place
from wflint.frameworks.sessions import Conversation, Rewritten, note_turn
from wflint.frameworks.stored_runs import Started, started
from wflint.source.file import Site

TABLE = Table()
REPLIES = Table()
"""These are no roots: other code that uses Gemini is full of them."""

_METHODS = Table()
_DEBUG_IDS = {"session_id": "debug_session_id", "user_id": "debug_user_id"}


@dataclass(eq=False)
class App(Configured):
    """A runner that is given a bare agent makes one of these, which is not resumable."""

    place: Place
    root: Unit
    is_resumable: bool | None
    is_implied: bool = False
    conditions: Forks = NO_FORKS
    assigned: Cell = field(default_factory=Cell, init=False)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return self.root if name == "root_agent" else super().attribute(vm, name, at)


@dataclass(eq=False)
class Runner(Model):
    app: App
    service: Value
    makes_sessions: bool
    app_name: Value

    @property
    def root(self) -> Unit:
        return self.app.root

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in _METHODS:
            return Method(_METHODS[name], self)
        return self.service if name == "session_service" else super().attribute(vm, name, at)

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        self.app.assign(vm, name, value, at)

    def parts(self) -> Iterable[Value]:
        return (self.service,)


class _Resumability(describing.Record):
    __slots__ = ()


@dataclass(eq=False)
class Reply(Model):
    """A `FunctionResponse`."""

    place: Place
    answer: Data


class Assembled(NamedTuple):
    place: Place
    app: App


class Served(NamedTuple):
    """ADK's own server is set up."""

    place: Place
    situation: Situation


class Run(NamedTuple):
    place: Place
    runner: Runner
    started: Started
    replies: tuple[Reply, ...]


@TABLE.handles("google.adk.apps.ResumabilityConfig", "google.adk.apps.app.ResumabilityConfig")
def _resumability(vm: Interpreter, call: Call, *, is_resumable: Value = False) -> Value:
    return _Resumability("ResumabilityConfig", call.at, {"is_resumable": is_resumable})


@TABLE.handles("google.adk.apps.App", "google.adk.apps.app.App")
def _app(
    vm: Interpreter,
    call: Call,
    *,
    root_agent: Value,
    resumability_config: Value = None,
    **options: Value,
) -> App:
    config = vm.paths.known.refine(resumability_config)
    flag = config.fields["is_resumable"] if isinstance(config, _Resumability) else config
    is_resumable = bool(flag) if isinstance(flag, bool | None) else None
    app = App(unconditional_place(vm, call.at), as_unit(vm, root_agent, call.at), is_resumable)
    vm.events.append(Assembled(app.place, app))
    return app


@TABLE.handles("google.adk.Runner", "google.adk.runners.Runner")
def _runner(
    vm: Interpreter,
    call: Call,
    *,
    session_service: Value,
    app: Value = None,
    agent: Value = None,
    node: Value = None,
    **options: Value,
) -> Runner:
    app, place = settled(vm, app), unconditional_place(vm, call.at)
    if not isinstance(app, App):
        root = as_unit(vm, agent or node or app, call.at)
        app = App(place, root, False if app is None else None, is_implied=True)
        vm.events.append(Assembled(place, app))
    return Runner(
        app, session_service, options.get("auto_create_session") is True, options.get("app_name")
    )


@TABLE.handles("google.adk.runners.InMemoryRunner")
def _in_memory_runner(vm: Interpreter, call: Call, agent: Value = None, **options: Value) -> Runner:
    service = Service(vm, call, "InMemorySessionService")
    return _runner(vm, call, agent=agent, **{**options, "session_service": service})


@TABLE.handles("google.adk.cli.fast_api.get_fast_api_app")
def _serve(vm: Interpreter, call: Call, /, **options: Value) -> Value:
    vm.events.append(Served(unconditional_place(vm, call.at), describing.situation(vm)))
    return vm.call(
        vm.external("fastapi.FastAPI", call.at),
        call.with_arguments(lifespan=options.get("lifespan")),
    )


@_METHODS.handles("run", "run_async")
def _run(
    vm: Interpreter,
    call: Call,
    runner: Runner,
    /,
    user_id: Value,
    session_id: Value,
    new_message: Value = None,
    **options: Value,
) -> Value:
    services = alternatives(vm.paths.known.refine(runner.service))
    service = services[0] if all(isinstance(each, Service) for each in services) else None
    if isinstance(service, Service):
        _note_turn(vm, call, service, runner.app_name, user_id, session_id)
    if isinstance(service, Service) and runner.makes_sessions:
        note_id(vm, call, service, session_id)
    held = reached_from([new_message])
    held += (each for one in held if isinstance(one, Unknown) for each in one.objects())
    replies = tuple(dict.fromkeys(each for each in held if isinstance(each, Reply)))
    events, result = delegate(vm, call, runner.root, has_own_session=True)
    run = started(
        vm,
        events,
        service.store if isinstance(service, Service) and len(services) == 1 else None,
        is_resume=bool(replies) or call.named.get("invocation_id") is not None,
        is_stream=any(each.function.is_generator for each in vm.stack.frames),
    )
    vm.events.append(Run(run.place, runner, run, replies))
    return result


@_METHODS.handles("run_debug")
def _run_debug(
    vm: Interpreter, call: Call, runner: Runner, /, user_messages: Value, **options: Value
) -> Value:
    ids = {name: options.get(name, default) for name, default in _DEBUG_IDS.items()}
    events = _run(vm, call, runner, ids["user_id"], ids["session_id"])
    if options.get("quiet") is not True:
        vm.note_use(events, "shown", call.at)
    return events


def _note_turn(
    vm: Interpreter,
    call: Call,
    service: Service,
    app_name: Value,
    user_id: Value,
    session_id: Value,
) -> None:
    """A session is known by both ids, so it is shared only if each of them is."""
    user, session = (describing.describe(vm, each) for each in (user_id, session_id))
    key, name = session, "session_id"
    if isinstance(session, Constant) and not isinstance(user, Constant):
        key, name = user, "user_id"
    elif not isinstance(user, Constant):
        key = Text((*open_parts(session), *open_parts(user)))
    address = (*service.address, describing.describe(vm, app_name), user, session)
    conversation = Conversation(FRAMEWORK, "session", service.at, None, key, name, address)
    conversation.store = service.store.memory if service.store else None
    note_turn(vm, call.at, conversation, service.store or service, may_overlap=True)
    if service.forgets:
        vm.events.append(Rewritten(unconditional_place(vm, call.at), conversation))


@REPLIES.handles("google.genai.types.FunctionResponse")
def _reply(vm: Interpreter, call: Call, *, response: Value = None, **options: Value) -> Value:
    """ADK takes an answer out of a dict that has only the key "result", and reads it as JSON."""
    if isinstance(response, Dict) and [*response.slots] == ["result"]:
        response = False if response.slots["result"] == "false" else response.slots["result"]
    reply = Reply(unconditional_place(vm, call.at), describing.describe(vm, response))
    vm.escape(call.values, vm.unknown(call.whole, "is sent on"), name="")
    return reply


def _reply_as_a_part(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    is_gemini = isinstance(callee, External) and callee.name.startswith("google.genai.")
    return _reply(vm, call, **call.named) if is_gemini else MISSING


REPLIES["*.from_function_response"] = _reply_as_a_part
