"""State that outlives a call: globals, attributes of long-lived objects and a host's own stores.

A function may run after any other has changed these. So when a root first reads one, the
functions that set it to part of a workflow are run, as a start-up would, and it may hold what
they left there.
"""

from collections.abc import Callable, Hashable, Iterable

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import Host, is_blank
from wflint.evaluate.classes import Class, Decorated, Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import CALLEE, DEFINED_CLASS, Closure
from wflint.evaluate.heap import BEGINNING, Cell, Era, lasting_cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.modules import Module, module_at
from wflint.evaluate.program import Definition
from wflint.evaluate.scopes import Deferred, Scope
from wflint.evaluate.sources import ANY_ITEM, CALL, PARAMETER, Supplied
from wflint.evaluate.start_ups import (
    CHANGED_EARLIER,
    MAX_CALLERS_UP,
    MAX_DEPTH,
    MAX_WRITERS,
    closures_of,
    may_start_up,
    only_writer_beside,
    run_for_good,
    run_writers,
    start_up,
)
from wflint.evaluate.state import Root
from wflint.evaluate.values import (
    MISSING,
    Choice,
    External,
    Shared,
    Unknown,
    Value,
    alternatives,
    join,
    may_be_missing,
)
from wflint.source.file import Site

_OF_AN_APPLICATION = ("app", "application", "current_app", "state")


def allow_for_writers_of_global(vm: Interpreter, module: Scope, name: str) -> None:
    value = module.slots[name]
    value = value.force(vm) if isinstance(value, Deferred) else value
    is_rebound = name in module.source.usage.rebound
    if (is_rebound or value is None or isinstance(value, List | Dict)) and _is_first(
        vm, module, name
    ):
        run_writers(vm, _writers_of_global(vm, module, name), name)
        if is_rebound and not _is_made_on_first_use(vm, module, name):
            _may_be_anything(vm, module, name)


def _writers_of_global(vm: Interpreter, module: Scope, name: str) -> Iterable[Definition]:
    """A getter that fills the global itself needs no other that the project never calls."""
    writers = vm.program.writers(str(module.source.file.path), name)
    frames = vm.stack.frames
    if len(writers) < 2 or not frames or name not in frames[-1].function.usage.rebound:
        return writers
    return [each for each in writers if _may_be_called(vm, each, str(module.source.file.path))]


def _may_be_called(vm: Interpreter, function: Definition, file: str, level: int = 0) -> bool:
    """A server may be told to call a plain function, such as a factory, but not an async one."""
    path, name = function
    if path != file or not name or level > MAX_CALLERS_UP:
        return True
    callers = (each for each in vm.program.users(name) if each != function)
    return any(_may_be_called(vm, each, file, level + 1) for each in callers) or any(
        not each.node.is_async or each.decorated is not None or DEFINED_CLASS in each.home.slots
        for each in closures_of(vm, path, name, "")
    )


def allow_for_writers_of_attribute(
    vm: Interpreter, owner: Instance | Class | Module, name: str, at: Site
) -> None:
    if isinstance(owner, Module):
        owner.attribute(vm, name, at)  # Loads it, if that takes more than finding a submodule.
        if owner.scope and name in owner.scope.slots:
            allow_for_writers_of_global(vm, owner.scope, name)
        return
    cls = owner if isinstance(owner, Class) else owner.cls
    if owner.born >= vm.stack.root.began or not _is_first(vm, owner, name):
        return
    setters = [each for each in cls.methods() if name in each.node.usage.assigned_attributes]
    if not _is_set(owner.slots.get(name)) and vm.stack.root.depth < MAX_DEPTH - vm.is_frugal:
        own = [*setters, *_fillers(vm, owner, cls, name)]
        own = [each for each in own if owner is not cls or _is_a_class_method(cls, each)]
        makers = [each for each in own if each.reaches(vm)][:MAX_WRITERS]
        # What is made on first use may be a fallback, for want of what start-up code hands in.
        for setter in own if makers else ():
            _run_callers(vm, setter, name)
        for setter in makers:
            start_up(vm, setter, owner)
    is_unset = owner.slots.get(name) is None and cls.lookup(name) in (None, MISSING)
    if is_unset or _is_a_frameworks_own(owner.slots.get(name)):
        run_writers(vm, vm.program.writers(str(cls.whole.file.path), name), name)
    is_set_from_outside = (
        owner.slots.get(name, MISSING) is None
        and name in vm.program.parsed(str(at.file.path)).usage.assigned_attributes
    )
    if setters or is_set_from_outside:
        if not _is_made_on_first_use(vm, owner, name):
            _may_be_anything(vm, owner, name)
    elif isinstance(value := owner.slots.get(name), List | Dict) and not value.parts():
        with vm.afresh(Root(cls.whole)):
            value.loosen(vm, Unknown(cls.whole, CHANGED_EARLIER, hash((cls.whole, name))))


def _run_callers(vm: Interpreter, method: Closure, stored: str) -> None:
    """Of a method that stores what it is given."""
    name = method.node.name
    if len(method.parameters) > 1 and name != "__init__":
        run_writers(vm, vm.program.users(name), stored, 1, setter=name)


def _fillers(vm: Interpreter, owner: Instance | Class, cls: Class, name: str) -> list[Closure]:
    """The methods that put part of a workflow into a list or a dict of their object's."""
    if not isinstance(owner.slots.get(name), List | Dict):
        return []
    names = {each for _, each in vm.program.writers(str(cls.whole.file.path), f".{name}")}
    return [each for each in cls.methods() if each.node.name in names - {"__init__"}]


def _is_a_class_method(cls: Class, function: Closure) -> bool:
    member = cls.lookup(function.node.name)
    return isinstance(member, Decorated) and member.kind == "classmethod"


def _is_made_on_first_use(vm: Interpreter, holder: Scope | Instance | Class, name: str) -> bool:
    """If the reader is a getter that fills the slot, runs it as an earlier call would have."""
    frames = vm.stack.frames
    getter = frames[-1].scope.slots.get(CALLEE) if len(frames) > 1 else None
    is_set = holder.slots.get(name) is not None
    if is_set or not isinstance(getter, Closure):
        return False
    # A class's getter of its one instance names nothing but `cls`.
    related = [getter, *(holder.methods() if isinstance(holder, Class) else ())]
    if not any(each.reaches(vm) for each in related):
        return False
    is_a_method = not isinstance(holder, Scope)
    usage, required = getter.node.usage, sum(each.is_required for each in getter.parameters)
    if required != is_a_method or name not in usage.rebound | usage.assigned_attributes:
        return False
    run_for_good(vm, getter, None if isinstance(holder, Scope) else holder)
    made = [each for each in alternatives(holder.slots.get(name)) if each is not None]
    if not made or not any(map(_is_worth_keeping, made)):
        return False
    holder.slots[name] = join(made, vm.unknown(getter.node.at, CHANGED_EARLIER).as_lost())
    return True


def _is_worth_keeping(value: Value) -> bool:
    """An object of the project's or a framework's, or one that a named outside call made."""
    access = value.access if isinstance(value, Unknown) else None
    return isinstance(value, Model) or bool(access and access.name and not access.source)


def _is_a_frameworks_own(value: Value) -> bool:
    """Such as a workflow, which start-up code may replace with one that has a store."""
    return isinstance(value, Model) and not isinstance(value, Cell | Unknown) and not value.binds


def _is_set(value: Value) -> bool:
    if isinstance(value, List | Dict):
        return not all(isinstance(each, Unknown) for each in value.parts())
    return value is not None and type(value) is not Unknown


def note_cleared(vm: Interpreter, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Cell) and owner.born < vm.stack.root.began and is_blank(value):
        vm.stack.cleared.append((owner, name))


def allow_for_other_tasks(vm: Interpreter, at: Site) -> None:
    """What a coroutine clears before it waits is there for another task to fill."""
    while vm.stack.cleared:
        owner, name = vm.stack.cleared.pop()
        if is_blank(owner.slots.get(name, MISSING)):
            vm.heap.write(owner, name, vm.unknown(at, f"lets another task set `{name}`"))


def store_outside(vm: Interpreter, owner: Unknown, name: Value, value: Value) -> bool:
    """Keeps part of a workflow that is put in a store such as `app.state`, by its name there."""
    if isinstance(name, str) and _is_a_clients_session(owner):
        vm.heap.write(_request_store(vm), (_is_a_clients_session, name), value)
    if not isinstance(name, str) or not _is_a_store(owner):
        return False
    store = _request_store(vm) if _is_a_requests_state(owner) else _outside_store(vm)
    is_kept = any(map(_is_worth_keeping, alternatives(value)))
    # Even what is not kept shows that this root needs no other to fill the store.
    other = store.slots.get(name, MISSING)
    if isinstance(store, _RequestStore) and not is_kept:
        # Middleware is run to its end, so of two values either may be the one that a handler gets.
        other = MISSING if vm.heap.has_written(store, name) else value
    vm.heap.write(store, name, value if is_kept else other)
    return is_kept


def stored_outside(vm: Interpreter, owner: Unknown, name: Value) -> Value:
    """MISSING unless the project is seen to put something there."""
    if isinstance(name, str) and _is_a_clients_session(owner):
        value = _request_store(vm).slots.get((_is_a_clients_session, name), MISSING)
        if not (may_be_missing(value) or isinstance(value, Model)):
            return value
    if not isinstance(name, str) or not _is_a_store(owner):
        return MISSING
    if _is_a_requests_state(owner):
        if name not in _request_store(vm).slots:
            run_middleware(
                vm, _request_store(vm), name, lambda: _supplied_by_a_host(vm, owner, name)
            )
        value = _request_store(vm).slots.get(name, MISSING)
        if not may_be_missing(value) or any(map(_is_worth_keeping, alternatives(value))):
            return value
    store = _outside_store(vm)
    if name not in store.slots:
        run_writers_of(vm, store, name, holder=str(owner.access and owner.access.steps[-1]))
    if name not in store.slots and vm.stack.root.function:
        return _supplied_by_a_host(vm, owner, name)
    return store.slots.get(name, MISSING)


def _supplied_by_a_host(vm: Interpreter, owner: Unknown, name: str) -> Value:
    for handler in vm.names.handlers_for(f"{owner.qualified_name}[]"):
        if (value := handler(vm, Call(owner.at, owner.at, (name,)), owner)) is not MISSING:
            return value
    return MISSING


def run_writers_of(
    vm: Interpreter, store: Cell, name: str, others: Iterable[Definition] = (), holder: str = ""
) -> None:
    """Runs what stores under a name in the application that is being read, and the `others`."""
    if not vm.stack.root.function or vm.heap.has_written(store, name):
        return
    if _is_first(vm, store, (holder, name)):
        reader = str((vm.scope.source.file if vm.scope else vm.entry_site.file).path)
        writers = vm.program.writers(reader, f"{holder}.{name}") if holder else ()
        # An application goes by many names. Any other store is reached as its writer reached it.
        if not writers and (holder in ("", *_OF_AN_APPLICATION) or holder.endswith(CALL)):
            writers = vm.program.writers(reader, name)
        run_writers(vm, (*writers, *others), name)


def run_middleware(
    vm: Interpreter, store: Cell, name: str, without_any: Callable[[], Value] = lambda: MISSING
) -> None:
    """Runs, as part of the request in hand, the middleware that stores under a name.

    Where several things store there, each is most likely for other routes.
    """
    stored: list[Value] = []
    host, reader = vm.names.model_of(Host.NAME), str(vm.entry_site.file.path)
    if isinstance(host, Host) and may_start_up(vm, 0):
        writers = vm.program.writers(reader, name)[:MAX_WRITERS]
        closures = (each for writer in writers for each in closures_of(vm, *writer, name))
        for closure in closures if writers else only_writer_beside(vm, name):
            host.run_if_middleware(vm, closure)
            stored += [store.slots[name]] if name in store.slots else []
    if stored and (stored[0] is not stored[-1] or without_any() is not MISSING):
        why = f"may get `{name}` from more than one middleware or lifespan"
        vm.heap.write(store, name, vm.unknown(vm.stack.root.at, why).as_lost())


def variable_of_the_application(vm: Interpreter, value: Value) -> str:
    """Such as `app.state.thread`, unless the running root has set that itself."""
    if isinstance(value, List) and value.born < vm.stack.root.began:
        names = (name for name, each in _outside_store(vm).slots.items() if each is value)
        return next((f"app.state.{name}" for name in names), "")
    if isinstance(value, External) and value.name.startswith("django.conf.settings."):
        return value.name.removeprefix("django.conf.")
    steps = value.access.steps[-3:] if isinstance(value, Unknown) and value.access else ()
    if len(steps) < 3 or steps[1] not in ("config", "state") or steps[2] in (CALL, ANY_ITEM):
        return ""
    is_its_own = steps[0] in ("app", "current_app", "FastAPI()", "Flask()", "Quart()")
    is_shared = is_its_own and not vm.heap.has_written(_outside_store(vm), steps[2])
    return f"app.{steps[1]}.{steps[2]}" if is_shared else ""


def run_writers_elsewhere(vm: Interpreter, store: Cell, name: str) -> None:
    """For a script's top level, which runs its own file's writers in their turn."""
    path = str(vm.entry_site.file.path)
    if vm.stack.root.at.file is vm.entry_site.file and _is_first(vm, store, name):
        run_writers(vm, [each for each in vm.program.writers(path, name) if each[0] != path], name)


def started_up(vm: Interpreter, definition: Definition) -> list[Value]:
    """What the functions of a definition, inner ones too, return or first yield."""
    return [start_up(vm, each, None) for each in closures_of(vm, *definition, "")]


def _is_a_store(owner: Unknown) -> bool:
    """An attribute of something of a host's, and not an item of data or a call's result."""
    access = owner.access
    if access and access.source and access.source.kind != PARAMETER:
        return False
    return bool(access and access.steps and access.steps[-1] not in (CALL, ANY_ITEM))


def _is_a_requests_state(owner: Unknown) -> bool:
    access = owner.access
    return access is not None and access.steps == ("state",) and type(access.source) is Supplied


def _is_a_clients_session(owner: Unknown) -> bool:
    """Only what the request in hand has put there is known."""
    source, name, steps = owner.access or (None, "", ())
    is_of_a_request = steps == ("session",) and type(source) is Supplied
    return is_of_a_request or (name in ("flask.session", "quart.session") and not steps)


class _RequestStore(Cell):
    """What is put here is gone when the request ends."""

    __slots__ = ()
    is_bookkeeping = True


def _request_store(vm: Interpreter) -> Cell:
    return lasting_cell(vm.memo, (_RequestStore, vm.stack.root.began), _RequestStore)


def _outside_store(vm: Interpreter) -> Cell:
    return lasting_cell(vm.memo, _outside_store)


def _is_first(vm: Interpreter, holder: Cell, name: Hashable) -> bool:
    """Whether this is the first read of a slot that the running root has not set itself."""
    key = _is_first, holder, name
    if key in vm.memo or vm.heap.has_written(holder, name):
        return False
    vm.memo[key] = True
    return True


def _is_one_of_a_kind(vm: Interpreter, holder: Cell) -> bool:
    """A module, or an object that a module has made for itself."""
    if isinstance(holder, Scope) or BEGINNING < holder.born < Era.START_UP:
        return True
    entry = module_at(vm, str(vm.entry_site.file.path)).scope
    return entry is not None and any(each is holder for each in entry.slots.values())


def is_left_by_an_earlier_call(vm: Interpreter, value: Value) -> bool:
    """Whether it may be what a variable or an attribute held when the root began."""
    unknown = (each for each in alternatives(value) if isinstance(each, Unknown))
    return any((is_left_by_an_earlier_call, each.symbol) in vm.memo for each in unknown)


def _may_be_anything(vm: Interpreter, holder: Cell, name: str) -> None:
    """Keeps the objects that a slot may hold, beside an unknown value."""
    about = vm.stack.root.at, f"may be run after `{name}` is changed", hash((CHANGED_EARLIER, name))
    cause = Shared(*about, name) if _is_one_of_a_kind(vm, holder) else Unknown(*about)
    vm.memo[is_left_by_an_earlier_call, cause.symbol] = True
    value = holder.slots.get(name, MISSING)
    objects = [each for each in alternatives(value) if _is_worth_keeping(each)]
    is_filled_elsewhere = isinstance(value, Choice)
    others = [None if objects and is_filled_elsewhere else cause]
    holder.slots[name] = join([*objects, *others], cause.as_lost())
