"""Puts the parts of the interpreter together."""

from collections.abc import Iterable, Sequence

from wflint.evaluate import choices, items, lasting, outside, statements
from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import method_by_annotation
from wflint.evaluate.budget import MAX_ITEMS
from wflint.evaluate.cases import part_of_each
from wflint.evaluate.classes import Class, Instance, class_of
from wflint.evaluate.containers import Dict, List, any_present
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.modules import Module
from wflint.evaluate.native import Method
from wflint.evaluate.operators import as_boolean, negate
from wflint.evaluate.reachable import hand_over
from wflint.evaluate.scopes import Deferred, Scope
from wflint.evaluate.types import is_generic
from wflint.evaluate.values import MISSING, Choice, Slice, Template, Unknown, Value
from wflint.source import syntax
from wflint.source.file import Site

_FIRST_ONLY = ((None, 1, None), (0, 1, None))


class Evaluator(Interpreter):
    def evaluate(self, node: syntax.Statement, scope: Scope) -> Value:
        self.budget.spent += 1
        return statements.EXECUTORS[type(node)](self, node, scope)

    def bind_target(self, target: syntax.Expression, value: Value, scope: Scope) -> None:
        statements.bind_target(self, target, value, scope)

    def read(self, scope: Scope, name: str, at: Site) -> Value:
        owner = scope.owner_of(name)
        if owner is None:
            return self.external(f"builtins.{name}", at)
        if owner.parent is None and self.stack.root.function:
            lasting.allow_for_writers_of_global(self, owner, name)
        value = owner.slots[name]
        return value.force(self) if isinstance(value, Deferred) else value

    def attribute(self, value: Value, name: str, at: Site) -> Value:
        if isinstance(value, Model):
            if isinstance(value, (Instance, Class, Module)) and self.stack.root.function:
                lasting.allow_for_writers_of_attribute(self, value, name, at)
            return value.attribute(self, name, at)
        if isinstance(value, Unknown):
            value = self.paths.known.refine(value)
        if isinstance(value, Unknown):
            stored = lasting.stored_outside(self, value, name)
            if stored is MISSING and self.stack.root.is_hosted:
                stored = method_by_annotation(self, value, name, at)
            return outside.attribute_of(self, value, name, at) if stored is MISSING else stored
        if owner := class_of(value):
            return owner.member_attribute(self, value, name, at)
        return self.method_of(value, type(value).__name__, name, at)

    def method_of(self, receiver: Value, type_name: str, name: str, at: Site) -> Value:
        method = self.names.model_of(f"builtins.{type_name}.{name}")
        if method is MISSING:
            return self.unknown(at, "is not followed", receiver).part(name)
        return Method(method, receiver)

    def item(self, container: Value, key: Value, at: Site) -> Value:
        if is_generic(container):
            return container
        if isinstance(container, Unknown) and not isinstance(container, Model):
            key = self.paths.known.refine(key)
            container = self.paths.known.refine(container)
        if isinstance(container, Unknown) and not isinstance(container, Model):
            if options := choices.options_of(container):
                found = [self._item_if_there(each, key, at) for each in options]
                return part_of_each(container, options, found)
            stored = lasting.stored_outside(self, container, key)
            if stored is not MISSING:
                return stored
            if isinstance(key, Slice) and key.bounds in _FIRST_ONLY and container.access:
                return List([outside.part_of(self, container, 0, at)])
            if isinstance(key, (str, int)):
                self.risks += 1
                return outside.part_of(self, container, key, at)
            if isinstance(key, Unknown) and (value := outside.under_own_key(container, key)):
                self.risks += 1
                return value
        return items.get_item(self, container, key, at)

    def _item_if_there(self, container: Value, key: Value, at: Site) -> Value:
        """One alternative that lacks the item says nothing of the others."""
        lacking = self.unknown(at, "may not be there").as_lost()
        if isinstance(container, Dict) and isinstance(key, str):
            return items.look_up(self, container, key, lacking, at)
        return self.item(container, key, at) if isinstance(container, Unknown) else lacking

    def iterate(self, value: Value, at: Site) -> Sequence[Value]:
        if isinstance(value, Model):
            found = value.iterate(self, at)
        elif isinstance(value, Unknown):
            found = (items.gap_of(self, value, at),)
        elif isinstance(value, (tuple, str)) and len(value) <= MAX_ITEMS:
            found = tuple(value)
        else:
            found = (self.unknown(at, "has items that are not followed").as_gap(),)
        self.budget.spent += len(found) // 50
        return found

    def truth(self, value: Value, at: Site) -> bool | Unknown:
        if isinstance(value, Choice):
            value = self.paths.known.refine(value)
        if isinstance(value, Choice) and value.condition:
            sides = [self.paths.known.refine(each) for each in value.holds]
            # A flag that a branch sets is the same condition as the branch.
            if all(isinstance(each, bool) for each in sides) and sides[0] != sides[1]:
                return as_boolean(value.condition) if sides[0] else negate(value.condition)
            if sides[0] in (None, False, "") and value.holds[1] is value.condition:  # `x and None`
                return False
            if sides[1] is None and type(sides[0]) is Unknown and self.paths.decide(sides[0]):
                self.note_use(value, "truth", at)
                return as_boolean(value.condition)
        if isinstance(value, Unknown):
            self.note_use(value, "truth", at)
            return (isinstance(value, Template) and any(value.literals)) or value
        if isinstance(value, Model):
            return value.truth(self, at)
        return any_present(value) if isinstance(value, tuple) else bool(value)

    def call(self, callee: Value, call: Call) -> Value:
        if isinstance(callee, Model):
            return callee.call(self, call)
        if isinstance(callee, Unknown):
            return outside.call_of(self, callee, call)
        return self.call_unknown(callee, call)

    def call_unknown(
        self, callee: Value, call: Call, why: str = "is a call that the linter cannot follow"
    ) -> Unknown:
        return outside.call_unknown(self, callee, call, why)

    def escape(self, values: Iterable[Value], cause: Unknown, *, name: str | None = None) -> None:
        hand_over(self, values, cause, name)
