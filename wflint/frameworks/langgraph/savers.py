"""Checkpointers."""

from collections.abc import Iterable

from wflint.evaluate.arguments import Call
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Table
from wflint.evaluate.values import Choice, External, Unknown, Value, alternatives
from wflint.facts.workflows import Store
from wflint.frameworks.describing import FreshValue, origin
from wflint.frameworks.fresh import is_kept
from wflint.source.file import Site

TABLE = Table()

_IN_MEMORY = "langgraph.checkpoint.memory.InMemorySaver"


class MemorySaver(Model):
    __slots__ = ("source",)

    def __init__(self, source: FreshValue) -> None:
        self.source = source

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("__enter__", "__aenter__"):
            return _Itself(self)
        self.source.made = None  # It may be filled from somewhere else.
        return External(at, f"{_IN_MEMORY}.{name}")

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        self.source.made = None
        return ()


class _Itself(Model):
    __slots__ = ("saver",)

    def __init__(self, saver: MemorySaver) -> None:
        self.saver = saver

    def call(self, vm: Interpreter, call: Call) -> Value:
        return self.saver


@TABLE.handles(_IN_MEMORY, "langgraph.checkpoint.memory.MemorySaver")
def _in_memory(vm: Interpreter, call: Call, /, **options: Value) -> Value:
    if "factory" in options:  # That is how it is made to write to disk.
        return vm.unknown(call.whole, "keeps its checkpoints in its own way")
    return MemorySaver(FreshValue(vm, "store", call.at))


def store_of(vm: Interpreter, saver: Value) -> Store:
    saver = vm.paths.known.refine(saver)
    if isinstance(saver, Choice):
        return _any_store(vm, saver)
    if saver is None or isinstance(saver, bool):
        return Store("none" if saver is None else "parent's" if saver else "off")
    if isinstance(saver, MemorySaver):
        made = origin(vm, saver.source)
        return Store("memory", _IN_MEMORY, made._replace(made=None) if is_kept(vm, saver) else made)
    name = saver.qualified_name if isinstance(saver, Unknown) else ""
    is_given = isinstance(saver, Unknown) and saver.access and saver.access.source
    is_known = name.startswith("langgraph.checkpoint.") and not is_given
    return Store("durable" if is_known else "unknown", name)


def _any_store(vm: Interpreter, savers: Choice) -> Store:
    """Known if all are of one kind. One that start-up code sets is taken to have been set."""
    options = [each for each in alternatives(savers) if each is not None or not savers.is_lost]
    if not options or any(isinstance(each, Choice) for each in options):
        return Store("unknown")
    first, *others = [store_of(vm, each) for each in options]
    if any(each.kind != first.kind for each in others) or (first.is_absent and savers.is_lost):
        return Store("unknown")
    # One of them may be new, but not on every way.
    origin = first.origin and first.origin._replace(made=None)
    return Store(first.kind, first.name * all(each.name == first.name for each in others), origin)
