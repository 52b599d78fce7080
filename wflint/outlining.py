"""Evaluates a file for its outline rather than its faults."""

from wflint.analysis import KNOWN
from wflint.evaluate.budget import Budget
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.scopes import Deferred, Scope
from wflint.evaluate.uncalled import run_uncalled
from wflint.evaluate.values import Object, Unknown, Value
from wflint.frameworks.adk import outlines as adk_outlines
from wflint.frameworks.agno import outlines as agno_outlines
from wflint.frameworks.langgraph import outlines as langgraph_outlines
from wflint.frameworks.wfengine import outlines as wfengine_outlines
from wflint.outline import Outline, Part
from wflint.source import syntax
from wflint.source.file import Site
from wflint.source.project import Project

_FRAMEWORKS = (wfengine_outlines, langgraph_outlines, adk_outlines, agno_outlines)


class _Observer(Interpreter):
    """Notes what each name and call in the file itself stands for."""

    def __init__(self, project: Project, path: str) -> None:
        super().__init__(project, path, KNOWN, Budget())
        self.seen: dict[Site, Value] = {}

    def evaluate(self, node: syntax.Statement, scope: Scope) -> Value:
        value = super().evaluate(node, scope)
        if isinstance(node, syntax.Definition):
            self._note(node.at, scope.find(node.value.name))
        elif isinstance(node, syntax.Name | syntax.Chain):
            self._note(node.at, value)
        elif isinstance(node, syntax.Assign) and isinstance(target := node.targets[0], syntax.Name):
            self._note(target.at, scope.find(target.id))
        return value

    def _note(self, at: Site, value: Value) -> None:
        if (
            at.file is self.entry_site.file
            and isinstance(value, Object)
            and not isinstance(value, Unknown)
        ):
            self.seen.setdefault(at, value)


def outline(project: Project, path: str) -> Outline:
    vm = _Observer(project, path)
    module = vm.entry.load(vm)
    if module is None:
        return Outline()
    values = {
        name: each.force(vm) if isinstance(each, Deferred) else each
        for name, each in list(module.slots.items())
    }
    described = [(name, _describe(vm, value)) for name, value in values.items()]
    variables = tuple((name, part) for name, part in described if part and _is_whole(part))
    run_uncalled(vm, module, None)
    made = [part for framework in _FRAMEWORKS for part in framework.workflows(vm)]
    own = [part for part in made if part.location and str(part.location.path) == path]
    steps = [(at.location(), _describe(vm, value)) for at, value in list(vm.seen.items())]
    return Outline(
        _outermost([*(part for _, part in variables), *own]),
        variables,
        tuple((location, part) for location, part in steps if part and not _is_whole(part)),
    )


def _describe(vm: Interpreter, value: Value) -> Part | None:
    return next(filter(None, (framework.describe(vm, value) for framework in _FRAMEWORKS)), None)


def _is_whole(part: Part) -> bool:
    return part.kind in ("workflow", "graph") or bool(part.children)


def _outermost(parts: list[Part]) -> tuple[Part, ...]:
    inner = {
        each.location
        for part in parts
        for child in part.children
        for each in child.with_descendants()
    }
    distinct: dict[object, Part] = {}
    for part in parts:
        # A factory that nests its own results makes outer and inner workflows in one place.
        nests_itself = any(
            each.location == part.location
            for child in part.children
            for each in child.with_descendants()
        )
        if nests_itself or part.location not in inner:
            distinct.setdefault((part.location, part.name), part)
    return tuple(distinct.values())
