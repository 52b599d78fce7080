"""What a host keeps for one user, or for one request."""

from collections.abc import Hashable, Iterator, Sequence

from wflint.evaluate import lasting
from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import is_blank
from wflint.evaluate.classes import Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.heap import BEGINNING, Cell, lasting_cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.items import Subscriptable
from wflint.evaluate.native import Method, Table
from wflint.evaluate.program import Definition
from wflint.evaluate.reachable import contents, influences_on, reached_from
from wflint.evaluate.values import MISSING, External, Unknown, Value, alternatives, join
from wflint.frameworks.describing import FreshValue
from wflint.frameworks.fresh import RANDOM_ID, note_in_a_session
from wflint.source.file import Site

TABLE = Table()
_METHODS = Table()


class _Entries(Cell):
    __slots__ = ()
    is_bookkeeping = True

    def merged(self, key: Hashable, values: Sequence[Value], cause: Unknown) -> Value:
        """An entry that only some ways set has, on the others, what an earlier run left."""
        known = [each for each in values if each is not MISSING]
        if any(isinstance(each, Model) for value in known for each in alternatives(value)):
            return join(values, cause, key)
        earlier = cause.derive(key).as_lost()
        return join([earlier if each is MISSING else each for each in values], cause, key)


class _Session(Subscriptable):
    """Entries by name, which read as attributes too."""

    __slots__ = ("name", "outlives_a_run")

    def __init__(self, name: str, *, outlives_a_run: bool) -> None:
        self.name = name
        self.outlives_a_run = outlives_a_run

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return Method(_METHODS[name], self) if name in _METHODS else self.item(vm, name, at)

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        vm.risks += 1
        value = self.find(vm, key)
        if value is not MISSING:
            return value
        whole = External(at, self.name)
        return whole.part(key) if isinstance(key, str) else whole.derive("entry", key)

    def contains(self, vm: Interpreter, key: Value, at: Site) -> bool | Unknown:
        if self.is_yet_to_be_made(vm, key):
            return False
        return vm.unknown(at, "may have been set by an earlier run").as_lost()

    def is_yet_to_be_made(self, vm: Interpreter, key: Value) -> bool:
        """The running function makes this entry for a request, and nothing has before."""
        frames = () if self.outlives_a_run else vm.stack.frames[-1:]
        is_its_own = any(key in each.function.usage.assigned_attributes for each in frames)
        return is_its_own and self.find(vm, key) is MISSING

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        self.put(vm, name, value, at)

    def put(self, vm: Interpreter, key: Value, value: Value, at: Site) -> None:
        if not isinstance(key, str):
            vm.escape([value], vm.unknown(at, "is stored under a key that is not known"))
            return
        vm.heap.write(self._entries(vm), key, value)
        if self.outlives_a_run:
            note_in_a_session(vm, value)
        # What a page sets on every way through it is replaced at the next click.
        if self.outlives_a_run and (vm.stack.root.function or any(vm.paths.circumstances())):
            _keep(vm, value)
            _allow_for_later_runs(vm, value, vm.unknown(at, "may be changed in a later run"))
        vm.note_use(value, "stored", at)

    def find(self, vm: Interpreter, key: Value) -> Value:
        """MISSING unless the project is seen to put something there."""
        entries = self._entries(vm)
        if not isinstance(key, str):
            return MISSING
        if not self.outlives_a_run and key not in entries.slots:
            lasting.run_middleware(vm, entries, key)
        if not any(isinstance(each, Model) for each in alternatives(entries.slots.get(key))):
            lasting.run_writers_of(vm, entries, key, self._callers_of_set(vm))
            if self.outlives_a_run and key not in entries.slots:
                lasting.run_writers_elsewhere(vm, entries, key)
        return entries.slots.get(key, MISSING)

    def _callers_of_set(self, vm: Interpreter) -> Iterator[Definition]:
        for each in vm.program.users("set"):
            if each in vm.program.users(self.name.rpartition(".")[2]):
                yield each

    def _entries(self, vm: Interpreter) -> Cell:
        return lasting_cell(vm.memo, self, _Entries)


def _allow_for_later_runs(vm: Interpreter, value: Value, cause: Unknown) -> None:
    """What is put in a session blank is there for later runs to fill."""
    for each in contents([value]):
        if isinstance(each, List) and not each.items:
            each.loosen(vm, cause.as_lost())
        elif isinstance(each, Dict | Instance):
            for name, part in list(each.slots.items()):
                if is_blank(part) or isinstance(part, bool):
                    vm.heap.write(each, name, join([part, cause.derive(name)], cause.as_lost()))
            if isinstance(each, Dict) and not each.slots:
                each.loosen(vm, cause.as_lost())


def _keep(vm: Interpreter, value: Value) -> None:
    """Notes that a later run can find a value, and the ids in it that were not made on import."""
    holder = Cell()
    holder.born = BEGINNING
    vm.heap.write(holder, _keep, value)
    for source in influences_on(*reached_from([value])):
        if isinstance(source, FreshValue) and source.made:
            made_in = source.made.entry
            is_imported = made_in.is_script and made_in.at.path != vm.stack.root.at.file.path
            source.made = source.made if is_imported and source.kind == RANDOM_ID else None


@_METHODS.handles("get", "pop")
def _get(
    vm: Interpreter, call: Call, session: _Session, /, key: Value, default: Value = None
) -> Value:
    if session.is_yet_to_be_made(vm, key):
        return default
    is_absent = session.find(vm, key) is MISSING
    value = session.item(vm, key, call.whole)
    if is_absent and default is not None and isinstance(value, Unknown):
        return join([value, default], value.as_lost())
    return value


@_METHODS.handles("set")
def _set(vm: Interpreter, call: Call, session: _Session, /, key: Value, value: Value) -> None:
    session.put(vm, key, value, call.whole)


@_METHODS.handles("setdefault")
def _set_default(
    vm: Interpreter, call: Call, session: _Session, /, key: Value, default: Value = None
) -> Value:
    is_there = session.contains(vm, key, call.whole)
    vm.paths.branch(is_there, call.at, lambda: None, lambda: session.put(vm, key, default, call.at))
    return session.item(vm, key, call.whole)


@_METHODS.handles("update")
def _update(
    vm: Interpreter, call: Call, session: _Session, given: Value = None, /, **named: Value
) -> None:
    entries = given.slots if isinstance(given, Dict) else {}
    for key, value in {**entries, **named}.items():
        session.put(vm, key, value, call.whole)


TABLE["streamlit.session_state"] = _Session("streamlit.session_state", outlives_a_run=True)
TABLE["chainlit.user_session"] = _Session("chainlit.user_session", outlives_a_run=True)
for _package in ("flask", "quart"):
    TABLE[f"{_package}.g"] = _Session(f"{_package}.g", outlives_a_run=False)
