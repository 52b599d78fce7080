"""The wrappers of `functools`."""

from collections.abc import Hashable, Iterable

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Instance
from wflint.evaluate.functions import Closure, Partial
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.items import as_key
from wflint.evaluate.native import Method, Table
from wflint.evaluate.registries import open_registries
from wflint.evaluate.state import Cache
from wflint.evaluate.values import MISSING, Object, Unknown, Value
from wflint.source.file import Site

TABLE = Table()


@TABLE.handles("functools.partial")
def _partial(
    vm: Interpreter, call: Call, function: Value, /, *given: Value, **named: Value
) -> Value:
    sites = {key: site for key, site in call.sites.items() if key in named}
    return Partial(function, call._replace(positional=given, sites=sites))


@TABLE.handles("functools.wraps")
def _wraps(vm: Interpreter, call: Call, wrapped: Value, /) -> Value:
    return Partial(TABLE["functools.update_wrapper"], call.with_arguments(wrapped=wrapped))


@TABLE.handles("functools.update_wrapper")
def _update_wrapper(vm: Interpreter, call: Call, /, wrapper: Value, wrapped: Value) -> Value:
    if isinstance(wrapper, Closure | Instance):
        vm.heap.write(wrapper, "__name__", vm.attribute(wrapped, "__name__", call.at))
        vm.heap.write(wrapper, "__wrapped__", wrapped)
    return wrapper


@TABLE.handles("asyncio.iscoroutinefunction", "inspect.iscoroutinefunction")
def _is_async(vm: Interpreter, call: Call, function: Value, /) -> Value:
    while isinstance(function, Method | Partial):
        function = function.function
    if isinstance(function, Closure):
        return function.node.is_async and not function.node.is_generator
    return vm.unknown(call.whole, "is not followed", function)


class Cached(Cell, Model):
    """Gives the same object for the same arguments, which matters if that object is a builder."""

    __slots__ = ("function", "is_for_all")

    binds = True

    def __init__(self, function: Value, *, is_for_all: bool = True) -> None:
        super().__init__()
        self.function = function
        self.is_for_all = is_for_all
        """False if each user may have a cache of their own."""

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return vm.attribute(self.function, name, at)

    def call(self, vm: Interpreter, call: Call) -> Value:
        key = as_key(vm, (*call.values, *call.named), call.at)
        if key not in self.slots:
            is_lasting = self.is_for_all and self.born < vm.stack.root.began
            takes_nothing = not (call.positional or call.named or call.more_named)
            # A script that defines a cache starts with an empty one each time that it is run.
            is_new = vm.stack.root.function is None and self.born > vm.stack.root.began
            cache = Cache(is_known=True, has_one_entry=is_lasting and takes_nothing, is_new=is_new)
            with vm.filling_a_cache(cache):
                vm.heap.write(self, key, made := vm.call(self.function, call))
            if vm.stack.root.function:  # An earlier call may have made it, and filled it since.
                open_registries(vm, made if isinstance(made, Instance) else self)
        return self.slots[key]

    def merged(self, key: Hashable, values: Iterable[Value], cause: Unknown) -> Value:
        return super().merged(key, [value for value in values if value is not MISSING], cause)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return self.function, *self.slots.values()


@TABLE.handles("functools.cache", "functools.lru_cache")
def _cache(vm: Interpreter, call: Call, function: Value = None, /, **options: Value) -> Value:
    return Cached(function) if isinstance(function, Object) else TABLE["functools.cache"]
