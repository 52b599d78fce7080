"""What the step after a questionnaire does with the answer."""

import itertools
from collections.abc import Iterator

from wfengine import shape
from wflint.evaluate.blind import blind_call, closure_of
from wflint.evaluate.classes import Class
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.library.records import inherited_fields
from wflint.evaluate.reachable import reached_from
from wflint.evaluate.sources import Source
from wflint.evaluate.types import LiteralType, declared, type_name_of
from wflint.evaluate.values import Value
from wflint.facts.actions import Asking
from wflint.facts.values import Constant, Items, Mapping, OneOf
from wflint.frameworks.actions import Asked, askings_among, note_asking
from wflint.frameworks.pausing import note_pause, try_hosted
from wflint.frameworks.wfengine.model import Callback, Committed, FormGiven
from wflint.frameworks.wfengine.results import nodes_looked_up
from wflint.frameworks.wfengine.violations import commits
from wflint.source.file import Site

_FRAMEWORK = "wfengine"


class _Context(Model):
    __slots__ = ("input",)

    def __init__(self, input: Value) -> None:
        self.input = input

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        why = "is only known when the workflow runs"
        return self.input if name == "input" else vm.unknown(at, why).part(name)

    def escape(self, vm: Interpreter, cause: Value) -> tuple[Value]:
        return (self.input,)


def answers_to_forms(vm: Interpreter) -> Iterator[Asking]:
    forms = {id(each.step.identity): _form(vm, each.schema) for each in vm.noted(FormGiven)}
    has_a_form = any(each.entries for each in forms.values())
    for commit in [each for each in commits(vm) if vm.is_own(each.place)] if has_a_form else ():
        for question, step in _followed_by_a_function(commit):
            form = forms.get(id(question.identity))
            if form and form.entries and not _is_looked_up(vm, commit, question):
                yield from _answer(vm, question, step, form)


def _form(vm: Interpreter, schema: Value) -> Mapping:
    """The values that each field takes, if they are few. Empty if no field is such a choice."""
    entries = []
    for name, field in inherited_fields(schema).items() if isinstance(schema, Class) else ():
        kind = declared(vm, field.annotation, field.home).kind
        among = kind.constants if isinstance(kind, LiteralType) else ()
        among = (True, False) if type_name_of(kind) == "builtins.bool()" else among
        is_a_choice = among and all(isinstance(each, str | bool) for each in among)
        entries.append((name, OneOf(tuple(map(Constant, among))) if is_a_choice else Items(())))
    return Mapping(tuple(entries) if any(isinstance(each, OneOf) for _, each in entries) else ())


def _followed_by_a_function(
    commit: Committed,
) -> Iterator[tuple[shape.AnyStep[object], shape.Node]]:
    children = commit.workflow.children if commit.workflow else ()
    bodies = (each.body if isinstance(each, shape.Then) else each for each in children)
    for first, second in itertools.pairwise(bodies):
        if isinstance(first, shape.Questionnaire) and isinstance(second, shape.Step):
            yield first, second


def _is_looked_up(vm: Interpreter, commit: Committed, question: shape.Node) -> bool:
    """Then another step may be the one that goes by the answer."""
    return any(question in (each, *each.children) for each in nodes_looked_up(vm, commit))


def _answer(
    vm: Interpreter, question: shape.Node, step: shape.Node, form: Mapping
) -> Iterator[Asking]:
    callback, at = getattr(step, "fn", None), question.origin.place.at
    closure = closure_of(callback.function) if isinstance(callback, Callback) else None
    if not (closure and isinstance(callback, Callback)):
        return
    source, events = Source("answer", at), len(vm.events)

    def call() -> Value:
        answer = vm.tracked(source, "is a person's answer")
        note_asking(vm, note_pause(vm, at, _FRAMEWORK), question.name, source)
        given = {each.name: answer for each in closure.parameters if each.is_required}
        arguments = blind_call(vm, callback.function, at, **given | {"ctx": _Context(answer)})
        returned = vm.call(callback.function, arguments)
        for each in reached_from([returned]):
            vm.note_use(each, "returned", at)
        return returned

    try_hosted(vm, callback.function, at, call, at)
    asked = [each for each in vm.events[events:] if isinstance(each, Asked)]
    del vm.events[events:]  # What else the step does is noted where it is run as a root.
    free_fields = {(name,) for name, value in form.entries if not isinstance(value, OneOf)}
    for asking in askings_among(vm, _FRAMEWORK, asked):
        # To read an amount or a note is not to read the decision.
        uses = (use for use in asking.uses if use.steps is not None)
        kept = tuple(use for use in uses if (use.steps or ())[:1] not in free_fields)
        yield asking._replace(uses=kept, later_uses=(), accepts=form)
