"""The model of `Workflow`: it collects the engine's nodes, and commits them with its checks."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from wfengine import shape
from wflint.evaluate.arguments import Call, Parameter, bind
from wflint.evaluate.containers import List
from wflint.evaluate.functions import Closure
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Table
from wflint.evaluate.paths import Jump
from wflint.evaluate.places import Place
from wflint.evaluate.values import MISSING, External, Gap, Object, Unknown, Value
from wflint.frameworks.wfengine.convert import Converter
from wflint.frameworks.wfengine.expectations import is_refusal_expected
from wflint.frameworks.wfengine.model import Committed, EngineClass, Made, Origin, Unresolved
from wflint.source.file import Site


def _parameters(leading: str, keywords: str) -> tuple[Parameter, ...]:
    return (
        *(Parameter(name, "either", True) for name in leading.split()),
        *(Parameter(name, "keyword", False) for name in keywords.split()),
    )


HEADER = _parameters("name", "input description model max_concurrency version")
_LOOP = _parameters("body condition", "max_iterations name")
METHODS: Mapping[str, tuple[Callable[..., shape.Node], tuple[Parameter, ...]]] = {
    "then": (shape.Then, _parameters("body", "name")),
    "map": (shape.Map, _parameters("fn", "name")),
    "parallel": (shape.Parallel, _parameters("bodies", "name")),
    "foreach": (shape.Foreach, _parameters("body", "items concurrency name")),
    "branch": (shape.Branch, _parameters("arms", "otherwise name")),
    "do_while": (partial(shape.Loop, until=False), _LOOP),
    "do_until": (partial(shape.Loop, until=True), _LOOP),
}


class _Added(Object):
    """One of the engine's nodes, as an item of a builder's list."""

    __slots__ = ("node",)

    def __init__(self, node: shape.Node) -> None:
        self.node = node


class Builder(Model):
    __slots__ = ("classes", "header", "is_committed", "name", "nodes")

    is_builder = True

    def __init__(self, header: shape.CommittedWorkflow, name: Value) -> None:
        self.header = header
        self.name = name
        self.nodes = List()
        self.is_committed = False
        self.classes = (TABLE["wfengine.Workflow"],)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return (
            _BuilderMethod(self, name)
            if name in METHODS or name == "commit"
            else super().attribute(vm, name, at)
        )

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        self.loosen(vm, cause)  # A builder can only be added to.
        return ()

    def loosen(self, vm: Interpreter, cause: Unknown) -> None:
        self.nodes.loosen(vm, cause)

    def draft(self, vm: Interpreter, place: Place) -> shape.CommittedWorkflow:
        nodes = []
        for item in self.nodes.items:
            if isinstance(item, _Added):
                nodes.append(item.node)
            elif isinstance(item, Gap):
                vm.demand(item)
                if not item.is_conditional and item.at.end:
                    vm.events.append(Unresolved(place, "what is added to the workflow", item))
                name: Any = shape.Unknown(item.reason)
                nodes.append(shape.Opaque(name))
        return self.header.with_children(nodes)

    def add(self, vm: Interpreter, method: str, call: Call) -> Value:
        construct, parameters = METHODS[method]
        bound = bind(parameters, call)
        if bound is None:
            self.loosen(vm, vm.unknown(call.at, "has arguments that do not fit"))
            return self
        converter = Converter(vm, call.at, bound.sites)
        fields = {name: converter.option(name, value) for name, value in bound.values.items()}
        node = construct(**{"name": None, **fields})
        self.nodes.extend(
            vm,
            [_Added(shape.amended(node, origin=Origin(vm.place(call.at), bound.sites)))],
            call.at,
        )
        return self

    def commit(self, vm: Interpreter, call: Call) -> Value:
        self.is_committed = True
        place = vm.place(call.at)
        if vm.budget.is_spent:
            return vm.unknown(call.at, "takes too much work to follow")
        draft = self.draft(vm, place)
        workflow, violations = shape.check_workflow(draft)
        vm.budget.spent += 2 * (workflow.size if workflow else len(draft.nodes))
        is_deliberate = is_refusal_expected(vm)
        root = vm.stack.root.function
        is_in_loose_lambda = isinstance(root, Closure) and root.node.name == "<lambda>"
        vm.events.append(
            Committed(place, draft, workflow, violations, is_deliberate, is_in_loose_lambda)
        )
        vm.risks += is_deliberate
        if is_deliberate and any(violation.code != "AWF105" for violation in violations):
            raise Jump("raise", External(call.at, "wfengine.CommitError"))
        made = workflow or shape.Opaque(draft.name)  # So that an outer commit is not too large too.
        return Made(made, External(call.at, "wfengine.CommittedWorkflow"), {"name": self.name})


class _BuilderMethod(Model):
    __slots__ = ("builder", "name")

    def __init__(self, builder: Builder, name: str) -> None:
        self.builder = builder
        self.name = name

    def call(self, vm: Interpreter, call: Call) -> Value:
        builder = self.builder
        return (
            builder.commit(vm, call) if self.name == "commit" else builder.add(vm, self.name, call)
        )

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        # As in `pytest.raises(CommitError, builder.commit)`.
        self.builder.is_committed |= self.name == "commit"
        return (self.builder,)


class BuilderMade(NamedTuple):
    place: Place
    builder: Builder


def _new_builder(vm: Interpreter, call: Call) -> Builder | Unknown:
    bound = bind(HEADER, call)
    if bound is None:
        return vm.unknown(call.whole, "has arguments that do not fit")
    converter = Converter(vm, call.at, bound.sites)
    fields = {name: converter.option(name, value) for name, value in bound.values.items()}
    place = vm.place(call.at)
    header = shape.CommittedWorkflow(nodes=(), **fields)
    builder = Builder(
        shape.amended(header, origin=Origin(place, bound.sites)), bound.values["name"]
    )
    vm.events.append(BuilderMade(place, builder))
    return builder


class _Workflow(EngineClass):
    __slots__ = ()

    def example(self, vm: Interpreter, at: Site) -> Value:
        given = vm.unknown(at, "is given a workflow by a caller that is not in this file")
        builder = _new_builder(vm, Call(at, at, (given,)))
        if isinstance(builder, Builder):
            builder.loosen(vm, given)
        return builder


TABLE = Table({"wfengine.Workflow": _Workflow("wfengine.Workflow", _new_builder)})
TABLE["wfengine.CommitError"] = MISSING  # Known by name alone, which a star import must bind.
