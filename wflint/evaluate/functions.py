"""The checked code's own functions, which are inlined where they are called."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from wflint.evaluate.arguments import Call, Parameter, bind
from wflint.evaluate.budget import MAX_CALL_DEPTH
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.heap import Cell
from wflint.evaluate.native import Method
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import MISSING, Object, Unknown, Value
from wflint.source import syntax
from wflint.source.file import Site

if TYPE_CHECKING:
    from wflint.evaluate.interpreter import Interpreter

YIELDED = "<yielded>"
CALLEE = "<callee>"


class Closure(Cell):
    """Its slots are the attributes set on the function."""

    __slots__ = ("defaults", "home", "node", "parameters")

    def __init__(self, vm: "Interpreter", node: syntax.Function, home: Scope) -> None:
        super().__init__({"__name__": node.name})
        self.node = node
        self.home = home
        self.parameters = tuple(
            Parameter(each.name, each.kind, each.default is None) for each in node.parameters
        )
        self.defaults = {
            each.name: vm.evaluate(each.default, home) for each in node.parameters if each.default
        }
        vm.closures.append(self)

    def attribute(self, vm: "Interpreter", name: str, at: Site) -> Value:
        return self.slots[name] if name in self.slots else super().attribute(vm, name, at)

    def call(self, vm: "Interpreter", call: Call) -> Value:
        if (
            len(vm.callers) >= MAX_CALL_DEPTH
            or vm.budget.is_spent
            or vm.recurses_blindly(self.node)
            or not vm.is_worth_following(self.node)
        ):
            return vm.call_unknown(self, call, "takes too much work to follow")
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
        if not self.node.is_generator:
            start = len(vm.events)
            value = vm.run_function(self.node, scope, call)
            return Awaitable(value, vm.events[start:], call.at) if self.node.is_async else value
        scope.slots[YIELDED] = yielded = List()
        mark = vm.heap.mark()
        vm.run_function(self.node, scope, call)
        # Really its consumer runs between the yields, and sees any state that it passed through.
        if changed := vm.heap.changed_since(mark) - {scope, yielded, vm.paths.facts}:
            cause = vm.unknown(call.whole, "changes things while its items are being used")
            vm.escape([self, *sorted(changed, key=lambda cell: cell.born)], cause)
        return yielded

    def escape(self, vm: "Interpreter", cause: Unknown) -> Iterable[Value]:
        """Unknown code may call it, and so add to what it mentions or rebind what it declares."""
        usage, reached = self.node.usage, []
        vm.budget.spent += len(usage.read) // 4
        for name in sorted(usage.read | usage.rebound):
            if (owner := self.home.enclosing.owner_of(name)) is None:
                continue
            value = owner.slots[name]
            if name in usage.rebound:
                vm.heap.write(owner, name, cause.derive(name))
            if isinstance(value, Closure):
                reached.append(value)
            elif isinstance(value, Object):
                value.loosen(vm, cause)
        return reached


class Awaitable(Object):
    """An async function is run where it is called. This keeps what happened, for `gather`."""

    __slots__ = ("at", "events", "is_awaited", "value")

    def __init__(self, value: Value, events: Sequence[Any], at: Site) -> None:
        self.value = value
        self.events = events
        self.at = at
        self.is_awaited = False

    def attribute(self, vm: "Interpreter", name: str, at: Site) -> Value:
        # A task that is polled or cancelled may be over before the next starts.
        self.is_awaited |= name in ("cancel", "done")
        return super().attribute(vm, name, at)

    def escape(self, vm: "Interpreter", cause: Unknown) -> Iterable[Value]:
        return (self.value,)


def awaited(value: Value) -> Value:
    if not isinstance(value, Awaitable):
        return value
    value.is_awaited = True
    return value.value


class Partial(Object):
    __slots__ = ("function", "given")

    def __init__(self, function: Value, given: Call) -> None:
        self.function = function
        self.given = given

    def call(self, vm: "Interpreter", call: Call) -> Value:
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

    def escape(self, vm: "Interpreter", cause: Unknown) -> Iterable[Value]:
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
