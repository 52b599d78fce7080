"""Imports. A project's module is evaluated only when a name from it is read."""

import contextlib
from collections.abc import Sequence
from typing import TypeAlias

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.heap import Era, no_later_than
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.paths import Jump
from wflint.evaluate.postponed import note_imported, run_for_effect, run_or_postpone
from wflint.evaluate.registries import open_registries
from wflint.evaluate.scopes import Deferred, Scope
from wflint.evaluate.state import Root
from wflint.evaluate.values import MISSING, Unknown, Value
from wflint.source import syntax
from wflint.source.file import Site, Unreadable
from wflint.source.imports import CHANGES_AN_IMPORT, COMMON_NAMES, module_name

Parts: TypeAlias = Sequence[syntax.Statement | syntax.Postponable]


class Module(Model):
    __slots__ = ("as_imported", "failure", "path", "resolving", "scope", "shadows")

    def __init__(self, path: str) -> None:
        self.path = path
        self.scope: Scope | None = None
        self.as_imported: dict[str, Value] | None = None
        """Its variables when it had just run, before any importer could rebind them."""
        self.failure: str | None = None
        self.resolving: set[str] = set()
        self.shadows = ""
        """The installed package that has its name, and supplies what it does not define."""

    def load(self, vm: Interpreter) -> Scope | None:
        """Evaluates the module, once. In an import cycle, gives what there is so far."""
        is_entry = self.path == str(vm.entry_site.file.path)
        if self.scope or self.failure or not (is_entry or self.path.endswith(".py")):
            return self.scope
        try:
            source = vm.program.parsed(self.path)
        except Unreadable as error:
            self.failure = str(error)
            return None
        with no_later_than(Era.START_UP if is_entry else Era.IMPORT):
            self.scope = scope = Scope(source)
        if is_entry:
            scope.slots["__name__"] = "__main__"
            with no_later_than(Era.START_UP):
                _run(vm, scope)
            vm.conditions.work += vm.budget.spent
        else:
            scope.slots["__name__"] = module_name(self.path)
            with no_later_than(Era.IMPORT), vm.afresh(Root(Site(source.file, 0, 0))):
                vm.conditions.on_import.append(vm.paths.known)
                _run(vm, scope)
                open_registries(vm, scope)
                note_imported(vm, scope)
        self.as_imported = dict(scope.slots)
        return scope

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return self.member(vm, name, at, as_imported=False)

    def member(self, vm: Interpreter, name: str, at: Site, *, as_imported: bool) -> Value:
        submodule = vm.program.submodule(self.path, name)
        if not submodule and self._is_passed_over(vm):
            return Unknown(at, "is too far from any workflow", hash((self.path, name))).as_lost()
        # A package need not be parsed to reach a submodule that it never mentions.
        if name not in self.resolving and (not submodule or self._mentions(vm, name)):
            scope = self.load(vm)
            variables = (as_imported and self.as_imported) or (scope.slots if scope else {})
            value = variables.get(name, MISSING)
            if isinstance(value, Deferred):
                self.resolving.add(name)
                try:
                    value = value.force(vm)
                finally:
                    self.resolving.discard(name)
            if isinstance(value, Model) and value.is_builder and self._is_added_to(vm, name):
                value.loosen(vm, Unknown(at, "may be added to by another module", hash(name)))
            if isinstance(value, List | Dict) and scope:
                _allow_for_other_modules(vm, scope, name, value)
            if value is not MISSING:
                return value
        if submodule:
            return module_at(vm, submodule)
        if self.shadows and not self.failure:
            return vm.external(f"{self.shadows}.{name}", at)
        if self.scope and "__getattr__" in self.scope.slots and name not in self.resolving:
            return self._supplied(vm, self.scope, name, at)
        why = (
            f"is in a file that cannot be read: {self.failure}" if self.failure else "was not found"
        )
        return Unknown(at, why, hash((self.path, name)))

    def _is_added_to(self, vm: Interpreter, name: str) -> bool:
        """Whether the body of a module that has not been run changes this variable."""
        for path, function in vm.program.users(name):
            parts = () if function or module_at(vm, path).scope else body_of(vm, path)
            if any(
                vm.program.resolve(path, each.module) == self.path
                for each in parts
                if isinstance(each, syntax.Import)
                if each.name == name and _changes(parts, each.alias or name)
            ):
                return True
        return False

    def _supplied(self, vm: Interpreter, scope: Scope, name: str, at: Site) -> Value:
        """What the module's `__getattr__` gives, as in a package that imports lazily."""
        if (key := (self, name)) not in vm.memo:
            vm.memo[key] = Unknown(at, "was not found", hash((self.path, name)))
            with no_later_than(Era.DEFINITION), vm.afresh(Root(at)), contextlib.suppress(Jump):
                vm.memo[key] = vm.call(vm.read(scope, "__getattr__", at), Call(at, at, (name,)))
        value: Value = vm.memo[key]
        return value

    def _is_passed_over(self, vm: Interpreter) -> bool:
        """A package may pass on what the index knows under another file."""
        if self.scope or self.path.endswith("__init__.py") or vm.runs_own_code:
            return False
        if not vm.stack.root.function:  # What a module defines is kept for every reader.
            return False
        return vm.is_frugal and not vm.program.holding(self.path)

    def _mentions(self, vm: Interpreter, name: str) -> bool:
        try:
            module = vm.program.parsed(self.path)
        except Unreadable:
            return False
        return name in module.usage.read or any(_binds(each, name) for each in module.parts)


def note_unknown_import(vm: Interpreter, cause: Unknown) -> None:
    vm.memo[note_unknown_import] = cause


def _allow_for_other_modules(vm: Interpreter, home: Scope, name: str, value: List | Dict) -> None:
    """What the evaluated file imports may fill a container, whether or not it is read from."""
    cause = vm.memo.get(note_unknown_import)
    if cause and name in home.source.usage.read:  # Such as by a function that registers.
        value.loosen(vm, cause)
    key, entry = (_allow_for_other_modules, name), str(vm.entry_site.file.path)
    if key in vm.memo or not vm.runs_own_code or vm.program.is_large():
        return
    vm.memo[key] = True
    for path in _imported_by(vm, vm.program.parsed(entry)):
        if _changes(body_of(vm, path), name):
            module_at(vm, path).load(vm)


def is_set_by_an_import(vm: Interpreter, module: syntax.Module, attribute: str) -> bool:
    """Whether a module of the project's that this one imports assigns to such an attribute."""
    for path in _imported_by(vm, module):
        with contextlib.suppress(Unreadable):
            if attribute in vm.program.parsed(path).usage.assigned_attributes:
                return True
    return False


def _imported_by(vm: Interpreter, module: syntax.Module) -> list[str]:
    imports = (each for each in module.parts if isinstance(each, syntax.Import))
    paths = (vm.program.resolve(str(module.file.path), each.module) for each in imports)
    return [each for each in paths if each and each.endswith(".py")]


def body_of(vm: Interpreter, path: str) -> Parts:
    try:
        return vm.program.parsed(path).parts
    except Unreadable:
        return ()


def _changes(parts: Parts, name: str) -> bool:
    """Whether a module's body calls a method of a variable, or sets an item of it."""
    targets = (one for each in parts if isinstance(each, syntax.Assign) for one in each.targets)
    heads = (each.head for each in targets if isinstance(each, syntax.Chain))
    return any(isinstance(each, syntax.Name) and each.id == name for each in heads) or any(
        name in each.needs.acts_on for each in parts if isinstance(each, syntax.Postponable)
    )


def _binds(statement: syntax.Statement | syntax.Postponable, name: str) -> bool:
    if isinstance(statement, syntax.Postponable):
        return statement.name == name
    if isinstance(statement, syntax.Import):
        is_a_star_from_it = statement.name == "*" and statement.module.split(".")[-1] == name
        return is_a_star_from_it or name == (statement.alias or statement.name)
    if isinstance(statement, syntax.Definition):
        return statement.value.name == name
    if isinstance(statement, syntax.If):
        return any(_binds(each, name) for each in (*statement.then, *statement.otherwise))
    if isinstance(statement, syntax.For | syntax.While | syntax.Try | syntax.With):
        return any(_binds(each, name) for each in statement.body)
    return False


def module_at(vm: Interpreter, path: str) -> Module:
    module: Module = vm.memo.setdefault((Module, path), Module(path))
    return module


def loaded_scopes(vm: Interpreter) -> list[Scope]:
    """Those of all modules that have been evaluated so far."""
    return [each.scope for each in vm.memo.values() if isinstance(each, Module) and each.scope]


def _run(vm: Interpreter, scope: Scope) -> None:
    with contextlib.suppress(Jump):
        for part in scope.source.parts:
            vm.budget.top_up()
            if not isinstance(part, syntax.Postponable):
                vm.evaluate(part, scope)
            elif _may_change_an_imported_builder(vm, part.needs, scope):
                vm.execute(part.block, scope)
            else:
                run_or_postpone(vm, part, scope)


def _may_change_an_imported_builder(vm: Interpreter, needs: syntax.Needs, scope: Scope) -> bool:
    """What another module defines is not known until it is read."""
    return (
        needs.kind in ("assignment", "call")
        and needs.has_calls
        and any(isinstance(scope.find(name), _Imported | Module) for name in needs.reads)
        and "" in vm.program.holding(str(scope.source.file.path))
    )


class _Imported(Deferred):
    __slots__ = ("at", "module", "name")

    def __init__(self, module: Module, name: str, at: Site) -> None:
        self.module = module
        self.name = name
        self.at = at

    def force(self, vm: Interpreter) -> Value:
        return self.module.member(vm, self.name, self.at, as_imported=True)


def run_import(vm: Interpreter, node: syntax.Import, scope: Scope) -> None:
    importer = str(scope.source.file.path)
    # `import a.b` binds `a`.
    bound_module = node.module if node.name or node.alias else node.module.partition(".")[0]
    variable = node.alias or node.name or bound_module
    is_installed = vm.names.covers(node.module) and node.module.split(".")[0] not in COMMON_NAMES
    path = None if is_installed else vm.program.resolve(importer, bound_module)
    if path is None:
        vm.risks += not vm.names.covers(node.module)
        if node.name == "*":
            for name in vm.names.members_of(node.module):
                vm.assign(scope, name, vm.external(f"{node.module}.{name}", node.at))
        else:
            qualified = f"{node.module}.{node.name}" if node.name else bound_module
            vm.assign(scope, variable, vm.external(qualified, node.at))
        return
    module = module_at(vm, path)
    # Python prefers an installed package to a folder without `__init__.py`, such as `redis/`.
    is_a_bare_folder = "." not in bound_module and not path.endswith(".py")
    if is_a_bare_folder or (bound_module in COMMON_NAMES and vm.names.covers(bound_module)):
        module.shadows = bound_module
    if node.name == "*":
        _import_all(vm, module, scope, node.at)
        return
    value: Value = module
    if node.name:
        is_ready = module.as_imported is not None and node.name in module.as_imported
        value = (
            module.scope.slots.get(node.name)
            if is_ready and module.scope
            else _Imported(module, node.name, node.at)
        )
    vm.assign(scope, variable, value)
    if variable not in scope.source.usage.read or bound_module != node.module:
        _import_for_effect(vm, node, importer, module)
    elif path in _changers_of_other_modules(vm):
        module.load(vm)


def _changers_of_other_modules(vm: Interpreter) -> frozenset[str]:
    """Those whose body puts part of a workflow into something that they import."""
    if CHANGES_AN_IMPORT not in vm.memo:
        vm.memo[CHANGES_AN_IMPORT] = frozenset(p for p, _ in vm.program.users(CHANGES_AN_IMPORT))
    paths: frozenset[str] = vm.memo[CHANGES_AN_IMPORT]
    return paths


def _import_for_effect(
    vm: Interpreter, node: syntax.Import, importer: str, package: Module
) -> None:
    """A module that is imported but not used is there to register or configure something."""
    project, is_own = vm.program, importer == str(vm.entry_site.file.path)
    if vm.is_frugal and not is_own:
        return
    path = (
        project.submodule(package.path, node.name)
        if node.name
        else project.resolve(importer, node.module)
    )
    is_due = path and (is_own or _may_register(vm, path))
    if path and is_due and (scope := module_at(vm, path).load(vm)):
        run_for_effect(vm, scope)
        is_a_package = is_own and path.endswith("__init__.py") and not project.is_large()
        for each in _imported_by(vm, scope.source) if is_a_package else ():
            if member := module_at(vm, each).load(vm):
                run_for_effect(vm, member)


def _may_register(vm: Interpreter, path: str) -> bool:
    """Whether a module imports a framework itself, or reaches a workflow."""
    imported = (each.module for each in body_of(vm, path) if isinstance(each, syntax.Import))
    return bool(vm.program.reaching(path)) or any(map(vm.names.covers, imported))


def _import_all(vm: Interpreter, module: Module, scope: Scope, at: Site) -> None:
    source = module.load(vm)
    if source is None:
        return
    names = [name for name in source.slots if not name.startswith("_")]
    if "__all__" in source.slots:
        listed = vm.iterate(vm.read(source, "__all__", at), at)
        names = list(listed) if all(isinstance(name, str) for name in listed) else names
    for name in names:
        vm.assign(scope, name, source.slots.get(name, _Imported(module, name, at)))
