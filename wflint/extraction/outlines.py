"""Evaluates a file for its outline rather than its faults."""

from collections.abc import Sequence
from types import ModuleType

from wflint import frameworks
from wflint.evaluate.evaluator import Evaluator
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.names import Names
from wflint.evaluate.program import Program
from wflint.evaluate.roots import run_functions, run_module
from wflint.evaluate.scopes import Deferred, Scope
from wflint.evaluate.state import Conditions
from wflint.evaluate.values import Object, Unknown, Value
from wflint.frameworks.factories import each_made_by
from wflint.outline import Outline, Part, outermost
from wflint.source import syntax
from wflint.source.file import Site


class _Observer(Evaluator):
    """Notes what each name and call in the file itself stands for."""

    def __init__(self, program: Program, names: Names, path: str) -> None:
        super().__init__(program, names, Site(program.parsed(path).file, 0, 0), Conditions())
        self.seen: dict[Site, Value] = {}

    def evaluate(self, node: syntax.Statement, scope: Scope) -> Value:
        value = super().evaluate(node, scope)
        if isinstance(node, syntax.Definition):
            self._note(node.at, scope.find(node.value.name))
        elif isinstance(node, syntax.Name | syntax.Chain):
            self._note(node.at, value)
        elif isinstance(node, syntax.Assign):
            for target in node.targets:
                for each in target.items if isinstance(target, syntax.Display) else (target,):
                    if isinstance(each, syntax.Name):
                        self._note(each.at, scope.find(each.id))
        elif isinstance(node, syntax.Import) and node.name:
            name = node.alias or node.name  # The site runs from `from` to the end of this.
            self._note(node.at._replace(start=node.at.end - len(name)), scope.find(name))
        return value

    def _note(self, at: Site, value: Value) -> None:
        if (
            at.file is self.entry_site.file
            and isinstance(value, Object)
            and not isinstance(value, Unknown)
        ):
            self.seen.setdefault(at, value)


def outline_of(program: Program, names: Names, path: str, asked: Sequence[str] = ()) -> Outline:
    vm = _Observer(program, names, path)
    module = run_module(vm)
    if module is None:
        return Outline()
    values = {name: _forced(vm, each) for name, each in list(module.slots.items())}
    described = [(name, _describe(vm, value)) for name, value in values.items()]
    wholes = [(name, part) for name, part in described if part and _is_whole(part)]
    variables = tuple((name, _named_if_a_graph(part, name)) for name, part in wholes)
    asked_for = tuple(
        (name, _named_if_a_graph(part, name))
        for name in asked
        for part in each_made_by(vm, name, lambda value: _describe(vm, value))
        if part
    )
    run_functions(vm, module)
    made = [part for framework in _front_ends(vm) for part in framework.workflows(vm)]
    # Since then, a function may have changed a builder that a variable holds. It is drawn once.
    held = {part.identity() for name, _ in wholes if (part := _describe(vm, values[name]))}
    local = [part for part in made if part.location and str(part.location.path) == path]
    own = [part for part in local if part.identity() not in held]
    steps = [
        (at.location(), _describe(vm, _forced(vm, each))) for at, each in list(vm.seen.items())
    ]
    return Outline(
        outermost([*(part for _, part in variables), *own]),
        variables,
        tuple((location, part) for location, part in steps if part and not _is_whole(part)),
        asked_for,
    )


def _front_ends(vm: Interpreter) -> list[ModuleType]:
    """Those with shapes to draw. A web framework only hosts workflows."""
    return [frameworks.load(name, "outlines") for name in vm.program.front_ends if name != "web"]


def _describe(vm: Interpreter, value: Value) -> Part | None:
    return next(
        filter(None, (framework.describe(vm, value) for framework in _front_ends(vm))), None
    )


def _is_whole(part: Part) -> bool:
    return part.kind in ("workflow", "graph", "entrypoint") or bool(part.children)


def _named_if_a_graph(part: Part, variable: str) -> Part:
    return part._replace(name=variable) if part.is_nameless_graph or not part.name else part


def _forced(vm: Interpreter, value: Value) -> Value:
    return value.force(vm) if isinstance(value, Deferred) else value
