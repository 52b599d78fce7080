"""Streamlit, which runs a page's script again from its top for each click."""

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import List
from wflint.evaluate.functions import CALLEE, Closure, Partial
from wflint.evaluate.heap import BEGINNING
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.library.function_tools import Cached
from wflint.evaluate.native import Native, Table
from wflint.evaluate.paths import Jump
from wflint.evaluate.sources import Supplied
from wflint.evaluate.values import MISSING, Comparison, External, Test, Unknown, Value, first_gap
from wflint.frameworks.fresh import holds_a_memory_store
from wflint.frameworks.web.handlers import Hosting, host_of
from wflint.frameworks.web.routes import register
from wflint.source.file import Site

TABLE = Table()

_MAX_COLUMNS = 8
_FRAGMENTS = ("streamlit.dialog", "streamlit.fragment")


class _CachedData(Cached):
    """It gives a copy of what was first made, so a store in that is as empty as a new one."""

    __slots__ = ()

    def call(self, vm: Interpreter, call: Call) -> Value:
        kept = super().call(vm, call)
        return vm.call(self.function, call) if holds_a_memory_store(kept) else kept


def _cache(name: str, kind: type[Cached]) -> Native:
    def wrap(vm: Interpreter, call: Call, function: Value = None, /, **options: Value) -> Value:
        if function is None:
            return Partial(TABLE[name], call)
        cached = kind(function, is_for_all=options.get("scope", "global") == "global")
        cached.born = BEGINNING  # The function is defined anew in each run, but its results stay.
        return cached

    return Native(name, wrap)


for _name, _kind in (("streamlit.cache_data", _CachedData), ("streamlit.cache_resource", Cached)):
    TABLE[_name] = _cache(_name, _kind)


@TABLE.handles("streamlit.experimental_rerun", "streamlit.rerun", "streamlit.stop")
def _end_the_run(vm: Interpreter, call: Call, /, **options: Value) -> Value:
    raise Jump("raise", External(call.at, "builtins.BaseException"))


def _is_the_trigger(vm: Interpreter, call: Call) -> Comparison:
    """One widget starts a run, so in that run no other is pressed."""
    # A callback is run with the objects of the run that drew its widget, so it is not run here.
    register(vm, call, Hosting("streamlit", "request"))
    trigger = Unknown(call.at, "is what the user did", hash(("trigger", _what_is_rerun(vm))))
    widget = vm.unknown(call.whole, "is a widget").symbol
    return Comparison(trigger, Test(trigger.symbol, "in", (widget,)))


def _what_is_rerun(vm: Interpreter) -> Site:
    """A widget in a fragment runs only that again, with the objects of the last whole run."""
    for frame in reversed(vm.stack.frames):
        function = frame.scope.slots.get(CALLEE)
        decorators = function.decorators if isinstance(function, Closure) else ()
        if any(name.removesuffix("()") in _FRAGMENTS for name in decorators):
            return frame.function.at
    return vm.stack.root.at


def _button(vm: Interpreter, call: Call, widget: Unknown) -> Value:
    return _is_the_trigger(vm, call) if host_of(widget.qualified_name) == "streamlit" else MISSING


def _chat_input(vm: Interpreter, call: Call, widget: Unknown) -> Value:
    if host_of(widget.qualified_name) != "streamlit":
        return MISSING
    text = vm.tracked(Supplied(call.whole), "is what the user typed", "builtins.str()")
    vm.paths.known.assume(vm.heap, Test(text.symbol), True)
    return vm.paths.branch(_is_the_trigger(vm, call), call.whole, lambda: text, lambda: None)


def _selection(vm: Interpreter, call: Call, widget: Unknown) -> Value:
    given = call.named.get("options", next(iter(call.positional[1:]), None))
    is_listed = host_of(widget.qualified_name) == "streamlit" and isinstance(given, List | tuple)
    offered = vm.iterate(given, call.at) if is_listed and "index" not in call.named else ()
    if (
        offered
        and "selection_mode" not in call.named
        and all(isinstance(each, str) for each in offered)
    ):
        starts_empty = widget.qualified_name.endswith((".pills", ".segmented_control"))
        return vm.one_of((*offered, *[None] * starts_empty), call.whole)
    return MISSING


def _containers(vm: Interpreter, call: Call, maker: Unknown) -> Value:
    """Columns or tabs, as many as are asked for."""
    given = next(iter(call.positional), None)
    if isinstance(given, List | tuple) and not first_gap(items := vm.iterate(given, call.at)):
        given = len(items)
    if (
        host_of(maker.qualified_name) != "streamlit"
        or not isinstance(given, int)
        or given > _MAX_COLUMNS
    ):
        return MISSING
    made = vm.call_unknown(maker, call.with_arguments())
    return List(made.part(position) for position in range(given))


TABLE.update({"*.columns": _containers, "*.tabs": _containers})
TABLE.update(
    dict.fromkeys(("*.pills", "*.radio", "*.segmented_control", "*.selectbox"), _selection)
)
TABLE.update({"*.button": _button, "*.form_submit_button": _button, "*.chat_input": _chat_input})
