"""The checked code's own functions, which are inlined where they are called."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeGuard

from wflint.evaluate.arguments import Call, Parameter, bind
from wflint.evaluate.budget import MAX_CALL_DEPTH, MAX_NAMES_IN_A_FAR_DETOUR
from wflint.evaluate.containers import Dict
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Event, Interpreter, Model
from wflint.evaluate.iterators import OnePass
from wflint.evaluate.native import Method
from wflint.evaluate.outside import note_call
from wflint.evaluate.places import Enclosure, Frame
from wflint.evaluate.scopes import Deferred, Scope
from wflint.evaluate.sharing import is_a_far_detour, runs_a_whole_application, share_for
from wflint.evaluate.sources import CALL, PARAMETER, TIME, Access
from wflint.evaluate.values import MISSING, Choice, Object, Unknown, Value, alternatives, join
from wflint.source import syntax
from wflint.source.file import Site

YIELDED = "<yielded>"
CALLEE = "<callee>"
DEFINED_CLASS = "<class>"


_ENTRANCE = "<entrance>"
_RECURSES = "calls itself to a depth that is not known"
_TOO_MUCH = "takes too much work to follow"
_TOO_FAR = "is too far from any workflow to follow"


def is_passed_over(value: Value) -> TypeGuard[Unknown]:
    """It comes from a function of the project's that a limit on work kept from being run."""
    return isinstance(value, Unknown) and value.why in (_TOO_MUCH, _TOO_FAR)


def is_of_a_call_not_run(value: Value) -> TypeGuard[Unknown]:
    """That call was passed over, or is one that a function makes of itself."""
    return is_passed_over(value) or (isinstance(value, Unknown) and value.why == _RECURSES)


class Entered:
    """The functions that an evaluation has run."""

    def __init__(self) -> None:
        self._covered: set[Site] = set()

    def cover(self, function: syntax.Function) -> None:
        self._covered.add(function.at)

    def covers(self, function: syntax.Function) -> bool:
        """Whether it has been checked, so that it need not be run as a root."""
        return function.at in self._covered


def entered(vm: Interpreter) -> Entered:
    record: Entered = vm.memo.get(Entered) or vm.memo.setdefault(Entered, Entered())
    return record


def definitions(vm: Interpreter, module: Scope) -> list["Closure"]:
    """The functions that a module's code has defined so far, inner ones too."""
    closures: list[Closure] = vm.memo.setdefault((definitions, module), [])
    return closures


class Entrance(Object):
    """Makes a generator stop at its first `yield`, and give what it yields there."""

    __slots__ = ("depth", "enclosures")

    def __init__(self) -> None:
        self.depth = 0
        self.enclosures: list[Enclosure] = []


@contextlib.contextmanager
def entering(vm: Interpreter, function: "Closure") -> Iterator[Entrance]:
    vm.memo[_ENTRANCE, function] = entrance = Entrance()
    try:
        yield entrance
    finally:
        vm.memo.pop((_ENTRANCE, function), None)


class Closure(Cell, Model):
    """Its slots are the attributes set on the function."""

    __slots__ = ("decorated", "decorators", "defaults", "home", "node", "parameters")

    binds = True

    def __init__(self, vm: Interpreter, node: syntax.Function, home: Scope) -> None:
        super().__init__({"__name__": node.name})
        self.node = node
        self.home = home
        self.decorated: Value = None
        """What its decorators made of it."""
        self.decorators: list[str] = []
        """The qualified names of those that come from outside the project."""
        self.parameters = tuple(
            Parameter(each.name, each.kind, each.default is None) for each in node.parameters
        )
        self.defaults = {
            each.name: vm.evaluate(each.default, home) for each in node.parameters if each.default
        }
        definitions(vm, home.module).append(self)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return self.slots[name] if name in self.slots else super().attribute(vm, name, at)

    def default_of(self, parameter: str) -> Value:
        return self.defaults.get(parameter, MISSING)

    @property
    def qualified_name(self) -> str:
        """With all the folders above its file, since any of them may be a root for imports."""
        path = self.node.at.file.path.with_suffix("")
        module = (path.parent if path.name == "__init__" else path).parts[1:]
        owner = getattr(self.home.slots.get(DEFINED_CLASS), "name", "")
        return ".".join(filter(None, (*module, owner, self.node.name)))

    def reaches(self, vm: Interpreter) -> bool:
        """Whether it leads to something that a front end models."""
        node = self.node
        return node.name == "<lambda>" or node.name in vm.program.reaching(str(node.at.file.path))

    def call(self, vm: Interpreter, call: Call) -> Value:
        is_detour = not self.reaches(vm)
        if any(vm.named_calls) and (effect := vm.named_calls.effect_of(self.qualified_name)):
            note_call(vm, self.qualified_name, call, vm.unknown(call.whole, "is named"), effect)
        is_too_deep = len(vm.stack.frames) >= MAX_CALL_DEPTH
        is_cut = is_too_deep or not vm.budget.allows_call(is_detour=is_detour)
        is_cut = is_cut or runs_a_whole_application(vm)
        if is_cut and not is_detour and self.node.name != "<lambda>":
            vm.note_limit(call.at, _TOO_MUCH)
        if is_cut or self._recurses_blindly(vm):
            return vm.call_unknown(self, call, _TOO_MUCH if is_cut else _RECURSES)
        is_far = is_detour and is_a_far_detour(vm, self.node)
        if is_far and not self._is_worth_a_far_detour(vm, call):
            return vm.call_unknown(self, call, _TOO_FAR)
        bound = bind(self.parameters, call)
        if bound is None:
            vm.fail(TypeError, call.whole)
            return vm.call_unknown(self, call, "has arguments that do not fit the function")
        scope = Scope(self.home.enclosing, self.node)
        scope.slots.update({**self.defaults, **bound.values, CALLEE: self})
        for name, kind, _ in self.parameters:
            if kind == "*":
                scope.slots[name] = bound.extra_positional
            elif kind == "**":
                scope.slots[name] = extra = Dict(bound.extra_named)
                if call.more_named:
                    extra.admit_others(vm.heap, call.more_named)
        if self.node.is_generator:
            return self._generate(vm, scope, call, is_detour)
        start = len(vm.events)
        value = self._run(vm, scope, call, is_detour)
        return Awaitable(value, vm.events[start:], call.at) if self.node.is_async else value

    def _generate(self, vm: Interpreter, scope: Scope, call: Call, is_detour: bool) -> Value:
        if entrance := vm.memo.pop((_ENTRANCE, self), None):
            scope.slots[YIELDED], entrance.depth = entrance, len(vm.enclosures)
            return self._run(vm, scope, call, is_detour)
        scope.slots[YIELDED] = yielded = OnePass()
        mark, older = vm.heap.mark(), (scope.born, yielded.born)
        scope.born = yielded.born = mark.time
        self._run(vm, scope, call, is_detour)
        # Really its consumer runs between the yields, and sees any state that it passed through.
        cause = vm.unknown(call.whole, "changes things while its items are being used")
        vm.heap.blur_older(mark, cause.as_lost())
        scope.born, yielded.born = older
        return yielded

    def _run(self, vm: Interpreter, scope: Scope, call: Call, is_detour: bool) -> Value:
        node, record = self.node, entered(vm)
        vm.stack.called.append(node)
        # Under two conditions a shape is not judged, so such a call is no check of the function.
        if len({each.test.subject for each in vm.paths.assumptions}) < 2:
            record.cover(node)
        vm.budget.spent += 3
        frame = Frame(node, scope, (*vm.callers, call.at), _doubts(vm))
        with share_for(vm, node, is_detour=is_detour):
            vm.stack.frames.append(frame)
            mark = vm.heap.mark()
            try:
                return vm.paths.landing("return", lambda: vm.execute(node.body, scope))
            finally:
                vm.heap.compact(mark, min(scope.born, mark.time))
                vm.stack.frames.pop()

    def holds(self, vm: Interpreter) -> bool:
        """Whether it may pass a workflow on."""
        return self.node.name in vm.program.holding(str(self.node.at.file.path))

    def _is_worth_a_far_detour(self, vm: Interpreter, call: Call) -> bool:
        if self.holds(vm):
            return True
        if vm.is_frugal and not vm.runs_own_code:
            may_be_a_wrapper = self.home.function is not None
            return may_be_a_wrapper or any(_is_part_of_a_workflow(vm, each) for each in call.values)
        if len(self.node.usage.read) <= MAX_NAMES_IN_A_FAR_DETOUR:
            return vm.budget.far_detours.admit()
        # One that is given a function may only wrap it, however much the wrapper does.
        return any(isinstance(each, Closure) or _is_watched(each) for each in call.values)

    def _recurses_blindly(self, vm: Interpreter) -> bool:
        """Whether it calls itself under an unknown condition, which would never end."""
        depths = [
            depth
            for depth, frame in enumerate(vm.stack.frames)
            # One decorator may wrap both a function and what that calls.
            if frame.function is self.node and frame.scope.slots.get(CALLEE) is self
        ]
        if not depths or vm.stack.frames[depths[0]].doubts >= _doubts(vm):
            return False
        # One more round shows what it raises into a handler of its own.
        is_enclosed = any(each.call_depth > depths[0] for each in vm.enclosures)
        return not (len(depths) == 1 and is_enclosed and self.reaches(vm))

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        """Unknown code may call it, and so add to what it mentions or rebind what it declares."""
        usage, reached = self.node.usage, []
        vm.budget.spent += len(usage.read) // 4
        for name, owner in self.home.enclosing.owners_of(usage.read | usage.rebound):
            value = owner.slots[name]
            if isinstance(value, Deferred) and value.may_change and not vm.is_frugal:
                value = value.force(vm)
            if name in usage.rebound:
                vm.heap.write(owner, name, cause.derive(name))
            if isinstance(value, Closure):
                reached.append(value)
            elif isinstance(value, Model):
                value.loosen(vm, cause)
        return reached


def _is_watched(value: Value) -> bool:
    """Part of a workflow, or what a run gave."""
    if isinstance(value, Unknown):
        return any(each.kind not in (PARAMETER, TIME) for each in value.sources)
    return isinstance(value, Model) and not isinstance(value, Cell | Method)


def _is_part_of_a_workflow(vm: Interpreter, value: Value) -> bool:
    if isinstance(value, Closure):
        return value.reaches(vm)
    return _is_watched(value) and not (vm.is_hosted and isinstance(value, Unknown))


def _doubts(vm: Interpreter) -> int:
    return len(vm.paths.assumptions) + sum(len(each.exits) for each in vm.paths.landings)


_NO_CACHES = frozenset(
    {"chainlit.step", "langfuse.observe", "langsmith.traceable"}
    | {"streamlit.dialog", "streamlit.fragment"}
)


class Wrapped(Unknown, Model):
    """A function under a decorator from outside the project, which most likely calls it."""

    __slots__ = ("decorator", "function", "may_cache")
    binds = True

    def __init__(self, result: Unknown, function: Value, decorator: str = "") -> None:
        super().__init__(result.at, result.why, result.symbol, result.forks, (function,))
        self.function = function
        self.decorator = decorator
        self.may_cache = decorator.removesuffix("()") not in _NO_CACHES

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "__name__":
            return vm.attribute(self.function, name, at)
        # Such as the `command` of a Click group, or the `delay` of a Celery task.
        part = self.part(name)
        part.access = Access(None, self.decorator, (CALL, name)) if self.decorator else part.access
        return part

    def call(self, vm: Interpreter, call: Call) -> Value:
        with vm.filling_a_cache() if self.may_cache else contextlib.nullcontext():
            value = vm.call(self.function, call)
        vm.risks += 1
        if isinstance(value, Object | tuple):
            return value
        other = vm.unknown(call.whole, "may be changed by a decorator")
        return join([value, other], other.as_lost())

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return self.holds


class Awaitable(Model):
    """An async function is run where it is called. This keeps what happened, for `gather`."""

    __slots__ = ("at", "events", "is_awaited", "value")

    def __init__(self, value: Value, events: Sequence[Any], at: Site) -> None:
        self.value = value
        self.events = events
        self.at = at
        self.is_awaited = False

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        # A task that is polled or cancelled may be over before the next starts.
        self.is_awaited |= name in ("cancel", "done")
        return super().attribute(vm, name, at)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return self.parts()

    def parts(self) -> Iterable[Value]:
        return (self.value,)


def never_run(vm: Interpreter) -> list[Event]:
    """The events of the coroutines, generators and streams that are made and dropped."""
    events: list[Event] = vm.memo.setdefault(never_run, [])
    return events


def awaited(value: Value) -> Value:
    if isinstance(value, Choice) and any(type(each) is Awaitable for each in alternatives(value)):
        return join([awaited(each) for each in alternatives(value)], value, awaited)
    if not isinstance(value, Awaitable):
        return value
    value.is_awaited = True
    return value.value


class Partial(Model):
    __slots__ = ("function", "given")

    def __init__(self, function: Value, given: Call) -> None:
        self.function = function
        self.given = given

    def call(self, vm: Interpreter, call: Call) -> Value:
        given = self.given
        named = given.named
        if call.more_named:
            named = {name: call.more_named.derive(name) for name in named}
        call = call.with_leading(*given.positional)
        merged = call._replace(
            named={**named, **call.named},
            more_named=call.more_named or given.more_named,
            sites={
                **{name: given.sites[name] for name in named if name in given.sites},
                **call.sites,
            },
        )
        return vm.call(self.function, merged)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return self.parts()

    def parts(self) -> Iterable[Value]:
        return self.function, *self.given.values


def parameters_left(function: Value) -> Sequence[Parameter] | None:
    """The parameters that a caller has to deal with, if they are known."""
    if isinstance(function, Closure):
        return (
            None
            if function.slots.get("__wrapped__", MISSING) is not MISSING
            else function.parameters
        )
    if isinstance(function, Method):
        parameters = parameters_left(function.function)
        return parameters and (parameters if parameters[0].kind == "*" else parameters[1:])
    if isinstance(function, Partial) and (parameters := parameters_left(function.function)):
        given = function.given
        bound = bind([each._replace(is_required=False) for each in parameters], given)
        return bound and [each for each in parameters if each.name not in bound.values]
    return None
