"""Imports. A project's module is evaluated only when a name from it is read."""

import re
from typing import TYPE_CHECKING

from wflint.evaluate.containers import Dict, List
from wflint.evaluate.heap import Cell
from wflint.evaluate.scopes import Deferred, Scope
from wflint.evaluate.values import MISSING, Object, Unknown, Value
from wflint.source import syntax
from wflint.source.file import Site, Unreadable

if TYPE_CHECKING:
    from wflint.evaluate.interpreter import Interpreter


class Module(Object):
    __slots__ = ("as_imported", "failure", "path", "resolving", "scope")

    def __init__(self, path: str) -> None:
        self.path = path
        self.scope: Scope | None = None
        self.as_imported: dict[str, Value] | None = None
        """Its variables when it had just run, before any importer could rebind them."""
        self.failure: str | None = None
        self.resolving: set[str] = set()

    def load(self, vm: "Interpreter", wanted: str = "") -> Scope | None:
        """Evaluates the module, once. In an import cycle, gives what there is so far."""
        is_namespace = self is not vm.entry and not self.path.endswith(".py")
        if self.scope or self.failure or is_namespace:
            return self.scope
        if self is not vm.entry and not vm.is_worth_reading(self.path, wanted):
            vm.skipped_modules += 1
            return None
        try:
            source = vm.project.parsed(self.path)
        except Unreadable as error:
            self.failure = str(error)
            return None
        self.scope = scope = Scope(source)
        if self is vm.entry:
            scope.slots["__name__"] = "__main__"
            vm.run_module(scope)
        else:
            scope.slots["__name__"] = source.file.path.stem
            with vm.importing():
                vm.run_module(scope)
                open_registries(vm, scope)
        self.as_imported = dict(scope.slots)
        return scope

    def attribute(self, vm: "Interpreter", name: str, at: Site) -> Value:
        return self.member(vm, name, at, as_imported=False)

    def member(self, vm: "Interpreter", name: str, at: Site, *, as_imported: bool) -> Value:
        submodule = vm.project.submodule(self.path, name)
        # A package need not be parsed to reach a submodule that it never mentions.
        if name not in self.resolving and (not submodule or self._mentions(vm, name)):
            scope = self.load(vm, name)
            variables = (as_imported and self.as_imported) or (scope.slots if scope else {})
            value = variables.get(name, MISSING)
            if isinstance(value, Deferred):
                self.resolving.add(name)
                try:
                    return value.force(vm)
                finally:
                    self.resolving.discard(name)
            if value is not MISSING:
                return value
        if submodule:
            return vm.module(submodule)
        why = (
            f"is in a file that cannot be read: {self.failure}" if self.failure else "was not found"
        )
        return Unknown(at, why, hash((self.path, name)))

    def _mentions(self, vm: "Interpreter", name: str) -> bool:
        try:
            text = vm.project.files.source(self.path).text
        except Unreadable:
            return False
        return bool(re.search(rf"(?<![.\w]){re.escape(name)}\b", text))


class _Imported(Deferred):
    __slots__ = ("at", "module", "name")

    def __init__(self, module: Module, name: str, at: Site) -> None:
        self.module = module
        self.name = name
        self.at = at

    def force(self, vm: "Interpreter") -> Value:
        return self.module.member(vm, self.name, self.at, as_imported=True)


def run_import(vm: "Interpreter", node: syntax.Import, scope: Scope) -> None:
    importer = str(scope.source.file.path)
    # `import a.b` binds `a`.
    bound_module = node.module if node.name or node.alias else node.module.partition(".")[0]
    variable = node.alias or node.name or bound_module
    path = None if vm.is_modelled(node.module) else vm.project.resolve(importer, bound_module)
    if path is None:
        vm.risks += not vm.is_modelled(node.module)
        if node.name == "*":
            for name in vm.names_in(node.module):
                vm.assign(scope, name, vm.external(f"{node.module}.{name}", node.at))
        else:
            qualified = f"{node.module}.{node.name}" if node.name else bound_module
            vm.assign(scope, variable, vm.external(qualified, node.at))
        return
    module = vm.module(path)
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


def _import_for_effect(
    vm: "Interpreter", node: syntax.Import, importer: str, package: Module
) -> None:
    """A module that is imported but not used is there to register or configure something."""
    project = vm.project
    path = (
        project.submodule(package.path, node.name)
        if node.name
        else project.resolve(importer, node.module)
    )
    if path and (importer == vm.entry.path or project.may_hold_workflow(path)):
        vm.module(path).load(vm)


def _import_all(vm: "Interpreter", module: Module, scope: Scope, at: Site) -> None:
    source = module.load(vm)
    if source is None:
        return
    names = [name for name in source.slots if not name.startswith("_")]
    if "__all__" in source.slots:
        listed = vm.iterate(source.slots["__all__"], at)
        names = list(listed) if all(isinstance(name, str) for name in listed) else names
    for name in names:
        vm.assign(scope, name, source.slots.get(name, _Imported(module, name, at)))


def open_registries(vm: "Interpreter", holder: Cell) -> None:
    """A container that a module leaves empty is for others to fill, and not all of them are run."""
    for name, value in list(holder.slots.items()):
        if isinstance(value, List | Dict):
            at = vm.entry_site
            if value.truth(vm, at) is False:
                value.loosen(
                    vm, Unknown(at, f"may be run after `{name}` is filled elsewhere", hash(name))
                )
