"""What runs at the same time under asyncio or an executor, and what becomes of its exceptions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.containers import List
from wflint.evaluate.functions import Awaitable, awaited
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.loops import for_each
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.places import Enclosure, Place, Thread
from wflint.evaluate.reachable import contents
from wflint.evaluate.sources import Source
from wflint.evaluate.values import External, Gap, Unknown, Value, alternatives
from wflint.frameworks.pausing import unconditional_place
from wflint.source.file import Site

TABLE = Table()

_LOCK = re.compile(r"(Lock|\.lock)\(\)$")
_PLAIN_POOL = "concurrent.futures.ThreadPoolExecutor"
_SEMAPHORES = ("BoundedSemaphore", "Semaphore")


class Together(NamedTuple):
    """Awaitables that run at once."""

    place: Place
    members: Sequence[Awaitable]
    enclosures: tuple[Enclosure, ...] = ()
    collected: Source | None = None
    """The results, if exceptions are returned among them."""
    is_grouped: bool = False
    """Exceptions are raised in an ExceptionGroup."""


class Spawned(NamedTuple):
    place: Place
    member: Awaitable


def _note(
    vm: Interpreter,
    at: Site,
    members: Sequence[Awaitable],
    collected: Source | None = None,
    *,
    is_grouped: bool = False,
) -> None:
    if any(member.events for member in members):
        place = unconditional_place(vm, at)
        vm.events.append(Together(place, members, tuple(vm.enclosures), collected, is_grouped))


def _members(values: Sequence[Value]) -> list[Awaitable]:
    """A gap may hold alternatives, so only what a later round of a loop put there counts."""
    sure = _one_of_each(values)
    held = _one_of_each(_held_by([value for value in values if isinstance(value, Gap)]))
    sites = [member.at for member in (*sure, *held)]
    is_one_line = not sure and len(set(sites)) == 1
    return [*sure, *(member for member in held if sites.count(member.at) > 1 or is_one_line)]


def _one_of_each(values: Iterable[Value]) -> list[Awaitable]:
    """Of a choice, the awaitable that does most."""
    choices = (
        [each for each in alternatives(value) if isinstance(each, Awaitable)] for value in values
    )
    return list({max(each, key=lambda one: len(one.events)): None for each in choices if each})


def _held_by(gaps: Sequence[Gap], depth: int = 4) -> Iterator[Value]:
    for value in (held for gap in gaps for held in gap.holds):
        yield from _held_by([value], depth - 1) if isinstance(value, Gap) and depth else (value,)


@TABLE.handles("asyncio.gather")
def _gather(
    vm: Interpreter, call: Call, /, *given: Value, return_exceptions: Value = False
) -> Value:
    collected = Source("results", call.whole) if return_exceptions is True else None
    _note(vm, call.at, _members(given), collected)
    vm.risks += 1
    if collected:
        return vm.tracked(collected, "gives results or exceptions")
    return List(map(awaited, given))


@TABLE.handles("asyncio.wait", "asyncio.as_completed")
def _wait(vm: Interpreter, call: Call, given: Value, /, **options: Value) -> Value:
    _note(vm, call.at, members := _members(vm.iterate(given, call.at)))
    for member in members:
        member.is_awaited |= options.get("timeout") is None
    return vm.call_unknown(None, call)


@TABLE.handles("asyncio.create_task", "asyncio.ensure_future")
def _spawn(vm: Interpreter, call: Call, member: Value, /, **options: Value) -> Value:
    if isinstance(member, Awaitable) and member.events:
        place = unconditional_place(vm, call.at)
        spawned = [each.happening for each in vm.earlier() if isinstance(each.happening, Spawned)]
        earlier = [each.member for each in spawned if each.place.callers == place.callers]
        running = [each for each in earlier if not each.is_awaited]
        if running and not _has_looked_first(vm):
            _note(vm, call.at, [*running, member])
        vm.events.append(spawn := Spawned(place, member))
        vm.happen(spawn)
    return member


def _has_looked_first(vm: Interpreter) -> bool:
    """At a run's state, or at a table of tasks, either of which may show that none is running."""
    sources = (source for each in vm.paths.assumptions for source in each.cause.influences)
    return any(each.kind in ("memory", "snapshot") for each in sources)


def unfinished_tasks(vm: Interpreter) -> list[Awaitable]:
    """Those that were started, in any root, and that nothing has waited for or cancelled."""
    # The end of a thread is often waited for through a queue or an event.
    tasks = (each.member for each in vm.noted(Spawned) if not isinstance(each.member, _Thread))
    return [each for each in tasks if not each.is_awaited]


@TABLE.handles("asyncio.wait_for", "asyncio.shield")
def _pass_on(
    vm: Interpreter, call: Call, member: Value, /, *rest: Value, **options: Value
) -> Value:
    vm.risks += 1
    return member


@TABLE.handles("asyncio.to_thread")
def _to_thread(
    vm: Interpreter, call: Call, function: Value, /, *given: Value, **named: Value
) -> Awaitable:
    return in_a_thread(vm, function, call.with_arguments(*given, **named), has_context=True)


def in_a_thread(vm: Interpreter, function: Value, call: Call, *, has_context: bool) -> Awaitable:
    start, threads = len(vm.events), vm.stack.threads
    threads.append(Thread(call.at, len(vm.stack.frames), has_context))
    try:
        return Awaitable(vm.call(function, call), vm.events[start:], call.at)
    finally:
        threads.pop()


@TABLE.handles("threading.Thread")
def _thread(
    vm: Interpreter, call: Call, /, target: Value = None, args: Value = (), **options: Value
) -> Value:
    if not _may_run_a_workflow(vm, target, args) or "kwargs" in options or "context" in options:
        return vm.call_unknown(External(call.at, "threading.Thread"), call)
    given = call.with_arguments(*vm.iterate(args, call.at))
    # What it raises ends that thread alone.
    start = len(vm.events)
    vm.paths.landing("raise", lambda: in_a_thread(vm, target, given, has_context=False))
    return _Thread(None, vm.events[start:], call.at)


def _may_run_a_workflow(vm: Interpreter, target: Value, args: Value) -> bool:
    """A helper that runs jobs in the background has the job as an argument or in its closure."""
    closure = closure_of(target)
    if closure is None:
        return isinstance(target, Model)
    around, read = closure.home, closure.node.usage.read
    captured = (
        [around.slots[name] for name in read & around.slots.keys()] if around.function else []
    )
    jobs = map(closure_of, (target, *contents([args]), *captured))
    return any(job and job.reaches(vm) for job in jobs)


class _Thread(Awaitable):
    """Its target has been run where it was made."""

    __slots__ = ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "start":
            return Method(TABLE["asyncio.create_task"], self)
        self.is_awaited |= name in ("is_alive", "join")
        return External(at, f"threading.Thread().{name}")


def is_on_an_event_loop(vm: Interpreter) -> bool:
    """A plain generator that a coroutine makes is most often run in a thread by its host."""
    threads = vm.stack.threads
    for frame in reversed(vm.stack.frames[threads[-1].call_depth if threads else 0 :]):
        if frame.function.is_async or frame.function.is_generator:
            return frame.function.is_async
    return False


def is_under_lock(enclosures: Iterable[Enclosure]) -> bool:
    """A context manager whose type is not known may be a lock too."""
    managers = (each for enclosure in enclosures for each in alternatives(enclosure.manager))
    return any(
        _LOCK.search(each.qualified_name) or not each.access or not each.access.name
        for each in managers
        if isinstance(each, Unknown)
    )


@TABLE.handles(*(f"{module}.{name}" for module in ("asyncio", "threading") for name in _SEMAPHORES))
def _semaphore(vm: Interpreter, call: Call, value: Value = 1) -> Value:
    is_wide = isinstance(value, int) and value > 1
    return External(call.whole, "asyncio.Semaphore()" if is_wide else "asyncio.Lock()")


class _Pool(Model):
    """A task group or a thread pool."""

    __slots__ = ("has_context", "is_grouped", "is_serial", "members")

    def __init__(self, *, is_grouped: bool, has_context: bool, is_serial: bool) -> None:
        self.is_serial = is_serial
        self.has_context = has_context
        self.is_grouped = is_grouped
        self.members: list[Awaitable] = []

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return (
            Method(_POOL_METHODS[name], self)
            if name in _POOL_METHODS
            else super().attribute(vm, name, at)
        )


_POOL_METHODS = Table()


@_POOL_METHODS.handles("__enter__")
def _enter(vm: Interpreter, call: Call, pool: _Pool, /) -> Value:
    return pool


@_POOL_METHODS.handles("create_task")
def _add(vm: Interpreter, call: Call, pool: _Pool, member: Value, /, **options: Value) -> Value:
    if isinstance(member, Awaitable) and member.events and not pool.is_serial:
        pool.members.append(member)
        vm.carried_over += 1  # A second round shows that a loop adds more than one.
        _note(vm, call.at, list(pool.members), is_grouped=pool.is_grouped)
    return vm.unknown(call.whole, "is a task", member)


@_POOL_METHODS.handles("start_soon")
def _start_soon(
    vm: Interpreter, call: Call, pool: _Pool, function: Value, /, *given: Value, name: Value = None
) -> None:
    _add(vm, call, pool, vm.call(function, call.with_arguments(*given)))


@_POOL_METHODS.handles("submit")
def _submit(
    vm: Interpreter, call: Call, pool: _Pool, function: Value, /, *given: Value, **named: Value
) -> Value:
    arguments = call.with_arguments(*given, **named)
    return _add(vm, call, pool, in_a_thread(vm, function, arguments, has_context=pool.has_context))


@_POOL_METHODS.handles("map")
def _map(vm: Interpreter, call: Call, pool: _Pool, function: Value, items: Value, /) -> Value:
    for_each(vm, items, call.whole, lambda item: _submit(vm, call, pool, function, item))
    return vm.unknown(call.whole, "gives the results of threads")


def _pool(name: str, *, is_grouped: bool) -> Native:
    def make(vm: Interpreter, call: Call, /, max_workers: Value = None, **options: Value) -> Value:
        has_context, is_serial = name != _PLAIN_POOL, max_workers == 1
        return _Pool(is_grouped=is_grouped, has_context=has_context, is_serial=is_serial)

    return Native(name, make)


for _name in ("anyio.create_task_group", "asyncio.TaskGroup"):
    TABLE[_name] = _pool(_name, is_grouped=True)
for _name in (
    _PLAIN_POOL,
    "langchain_core.runnables.config.ContextThreadPoolExecutor",
):
    TABLE[_name] = _pool(_name, is_grouped=False)
