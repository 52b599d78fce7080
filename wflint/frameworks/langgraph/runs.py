"""Running and resuming a graph."""

import copy
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import Awaitable, Partial
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.items import Subscriptable
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import MISSING, Choice, Unknown, Value, alternatives
from wflint.frameworks.langgraph.model import FRAMEWORK, FreshValue, Record, loops_around
from wflint.frameworks.pausing import Pause, note_pause, unconditional_place
from wflint.source.file import Site

TABLE = Table()

_STREAMS = ("stream", "astream", "astream_events")
_RUNS = ("invoke", "ainvoke", *_STREAMS)
_BATCHES = ("batch", "abatch")
_LOOKS = ("get_state", "aget_state", "get_state_history", "aget_state_history", "get_graph")
_LOCK = re.compile(r"(?<![bc])lock|mutex", re.IGNORECASE)


class Runnable(Model):
    """A compiled graph or an agent."""

    __slots__ = ("bound", "checkpointer", "place")

    def __init__(self, place: Place, checkpointer: Value) -> None:
        self.place = place
        self.checkpointer = checkpointer
        self.bound: dict[Value, Value] | None = {}
        """What `with_config` made configurable; None unless it is known whole."""

    def pauses(self, vm: Interpreter) -> Sequence[Pause]:
        raise NotImplementedError

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in (*_RUNS, *_BATCHES):
            return Partial(Native(name, _run), Call(at, at, (self, name)))
        if name in _LOOKS:
            return Native(name, _look)
        return (
            Method(Native(name, _with_config), self)
            if name == "with_config"
            else super().attribute(vm, name, at)
        )

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        """Unknown code may run it, or give it a checkpointer."""
        saver, self.checkpointer = (
            self.checkpointer,
            cause if self.checkpointer is None else self.checkpointer,
        )
        return (saver,)


class Invoked(NamedTuple):
    place: Place
    graph: Runnable | None
    """None if the linter could not work it out."""
    input: Value
    configurable: dict[Value, Value] | None
    """As it was at the call; None unless it is known whole."""
    checkpointer: Value
    is_nested: bool
    is_batch: bool
    situation: Place
    """With what was assumed on the way."""
    loops: frozenset[Site]
    is_under_lock: bool

    @property
    def thread(self) -> Value:
        return (self.configurable or {}).get("thread_id", MISSING)

    @property
    def resumes(self) -> list[Record]:
        return [
            each
            for each in alternatives(self.input)
            if isinstance(each, Record) and "resume" in each.fields
        ]


class ResumeMade(NamedTuple):
    place: Place
    command: Record


def _run(
    vm: Interpreter,
    call: Call,
    graph: Runnable | None,
    method: str,
    /,
    input: Value = None,
    config: Value = None,
    **options: Value,
) -> Value:
    start = len(vm.events)
    configurable = _merged(graph.bound if graph else {}, _configurable(config))
    inputs = options.get("inputs", input)
    if not _is_expected_to_fail(vm):
        checkpointer = graph.checkpointer if graph else MISSING
        vm.events.append(
            Invoked(
                unconditional_place(vm, call.at),
                graph,
                inputs,
                configurable,
                checkpointer,
                vm.is_hosted,
                method in _BATCHES and not _runs_one_at_a_time(config),
                vm.place(call.at),
                loops_around(vm),
                any(_LOCK.search(each.node.at.text) for each in vm.enclosures if each.manager),
            )
        )
    # Inside a node, a graph raises its pause for the parent, unless it runs on its own thread.
    has_own_thread = "thread_id" in (configurable or ()) or _names_a_thread(config)
    if graph and vm.is_hosted and not has_own_thread and (inner := graph.pauses(vm)):
        note_pause(vm, call.at, FRAMEWORK, inner[0])
    vm.risks += 1
    vm.carried_over += method.startswith("a")
    result = vm.unknown(call.whole, "is the result of a graph")
    return (
        Awaitable(result, vm.events[start:], call.at) if method in ("ainvoke", "abatch") else result
    )


def _is_expected_to_fail(vm: Interpreter) -> bool:
    return any(hasattr(each.manager, "swallows") for each in vm.enclosures)


def _runs_one_at_a_time(config: Value) -> bool:
    return isinstance(config, Dict) and config.slots.get("max_concurrency") == 1


def _names_a_thread(config: Value) -> bool:
    """Even where the rest of it is not known."""
    inner = config.slots.get("configurable") if isinstance(config, Dict) else None
    return isinstance(inner, Dict) and "thread_id" in inner.slots


def _merged(*layers: dict[Value, Value] | None) -> dict[Value, Value] | None:
    known = [layer for layer in layers if layer is not None]
    if len(known) < len(layers):
        return None
    return {key: value for layer in known for key, value in layer.items()}


def _configurable(config: Value) -> dict[Value, Value] | None:
    if config is None:
        return {}
    if not isinstance(config, Dict) or config.others:
        return None
    inner = config.slots.get("configurable", Dict())
    return dict(inner.slots) if isinstance(inner, Dict) and not inner.others else None


def _look(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    return vm.unknown(call.whole, "is the state of a graph")


def _with_config(
    vm: Interpreter, call: Call, graph: Runnable, /, config: Value = None, **options: Value
) -> Value:
    bound = _merged(graph.bound, _configurable(config), _configurable(Dict(options)))
    if bound == {}:
        return graph
    configured = copy.copy(graph)
    configured.bound = None if call.more_named else bound
    return configured


def run_unknown_graph(vm: Interpreter, call: Call, method: Unknown) -> Value:
    """Whatever is given a thread under one of these names is a graph."""
    config = call.named.get("config", call.positional[1] if len(call.positional) > 1 else None)
    if "thread_id" not in (_configurable(config) or ()):
        return MISSING
    given = call.named.get("input", next(iter(call.positional), None))
    return _run(vm, call, None, call.at.text, given, config)


TABLE.update({f"*.{name}": run_unknown_graph for name in _STREAMS})


@TABLE.handles("langgraph.types.interrupt")
def _interrupt(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    note_pause(vm, call.at, FRAMEWORK)
    vm.risks += 1
    return vm.unknown(call.whole, "is a person's answer")


class _Command(Subscriptable):
    __slots__ = ()

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        return self

    def call(self, vm: Interpreter, call: Call) -> Value:
        if call.more_named:
            return vm.unknown(call.whole, "has arguments that are not known")
        fields = {
            name: Dict(dict(value.slots)) if isinstance(value, Dict) else value
            for name, value in call.named.items()
        }
        command = Record("Command", call.sites.get("resume", call.at), fields)
        if "resume" in fields and not _is_expected_to_fail(vm):
            vm.events.append(ResumeMade(unconditional_place(vm, command.at), command))
        return command


TABLE["langgraph.types.Command"] = _Command()


@TABLE.handles(
    "langchain_core.runnables.RunnableConfig", "langchain_core.runnables.config.RunnableConfig"
)
def _config(vm: Interpreter, call: Call, /, *given: Value, **named: Value) -> Value:
    return vm.call(vm.external("builtins.dict", call.at), call)


@TABLE.handles(
    "langgraph.checkpoint.memory.InMemorySaver", "langgraph.checkpoint.memory.MemorySaver"
)
def _saver(vm: Interpreter, call: Call, /, **options: Value) -> Value:
    return FreshValue(vm, call.at)


@TABLE.handles(
    "uuid.uuid1", "uuid.uuid4", "uuid.uuid7", "secrets.token_hex", "secrets.token_urlsafe"
)
def _random_id(vm: Interpreter, call: Call, /, *given: Value) -> Value:
    return vm.unknown(call.whole, "is new each time", FreshValue(vm, call.at))


def newborns_in(value: Value, depth: int = 4) -> Iterator[FreshValue]:
    """The random ids that a value is surely made from."""
    if isinstance(value, FreshValue):
        yield value
    elif isinstance(value, Unknown) and not isinstance(value, Choice) and depth:
        for held in value.holds:
            yield from newborns_in(held, depth - 1)
