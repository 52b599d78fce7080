"""Finds the calls in a loop's body that act on an answer and would run again on a replay."""

import re
from collections.abc import Iterator, Sequence

from wflint.evaluate.functions import entered
from wflint.evaluate.interpreter import Interpreter, Root
from wflint.evaluate.scopes import Scope
from wflint.frameworks.langgraph.functional import Task
from wflint.source import syntax
from wflint.source.file import Site

# A call whose result is dropped is there for its effect, unless it only collects or reports.
_HARMLESS = re.compile(
    r"append|extend|add|update|insert|remove|discard|pop|setdefault|clear|sleep|interrupt|writer?"
    r"|debug|info|warn(ing)?|error|exception|.*(print|log|emit|validate|check|dispatch_custom).*"
)
# A call whose result is kept acts only if its name says so.
_ACTS = re.compile(
    r"_?a?(invoke|run|exec(ute)?|send|post|put|delete|create|pay|charge|refund|transfer|publish"
    r"|deploy|submit|call_tool)(_\w+)?"
)


def actions_after(
    vm: Interpreter, loop: syntax.For | syntax.While, way: Sequence[Site], scope: Scope
) -> list[Site]:
    """Those that depend on the answer, and after which the loop goes on.

    `way` holds the calls that lead from the loop's body to the pause.
    """
    flags = _words(loop.test.at) if isinstance(loop, syntax.While) else set()
    calls = list(_Search(way[0], flags).block(loop.body, is_guarded=False))
    if isinstance(loop, syntax.For) and _never_leaves(loop.body):
        for site in way[1:]:
            if helper := next(
                (each for each in reversed(entered(vm).functions) if each.holds(site)), None
            ):
                calls += _Search(site, flags, in_helper=True).block(helper.body, is_guarded=False)
    return [
        call.callee_at
        for call in calls
        if not _is_task(vm, call, scope) and not _is_harmless_helper(vm, call)
    ]


def _never_leaves(block: syntax.Block) -> bool:
    return not any(
        isinstance(each, syntax.Jump | syntax.If | syntax.Try | syntax.With) for each in block
    )


def _is_harmless_helper(vm: Interpreter, call: syntax.Call) -> bool:
    """The user's own function, which neither by its name nor in its body does anything."""
    name = call.callee_at.text
    helper = next((each for each in entered(vm).functions if each.name == name), None)
    if helper is None or _ACTS.fullmatch(name):
        return False
    _, *called = re.findall(r"(\w+)\(", helper.source) or [name]
    return all(each[0].isupper() or _HARMLESS.fullmatch(each) for each in called)


def _is_task(vm: Interpreter, call: syntax.Call, scope: Scope) -> bool:
    """A task's result is stored, so a replay does not run it again."""
    name = call.at.text.partition("(")[0]
    with vm.afresh(Root(vm.entry_site, is_hosted=True)):
        callee = vm.read(scope, name, call.at) if name.isidentifier() else None
    return isinstance(callee, Task)


class _Search:
    def __init__(self, asked_at: Site, flags: set[str], *, in_helper: bool = False) -> None:
        self._flags = flags
        self._goes_on = "return" if in_helper else "continue"
        self._asked_at = asked_at
        self._answers: set[str] = set()

    def block(
        self, block: Sequence[syntax.Statement], *, is_guarded: bool
    ) -> Iterator[syntax.Call]:
        if block and isinstance(block[-1], syntax.Jump) and block[-1].kind != self._goes_on:
            return
        if any(map(self._ends_the_loop, block)):
            return
        for statement in block:
            if isinstance(statement, syntax.If):
                decides = self._uses_answer(statement.test)
                for side in (statement.then, statement.otherwise):
                    yield from self.block(side, is_guarded=is_guarded or decides)
                    is_guarded |= decides and any(isinstance(each, syntax.Jump) for each in side)
            elif isinstance(statement, syntax.Try | syntax.With | syntax.For):
                yield from self.block(statement.body, is_guarded=is_guarded)
            else:
                yield from self._statement(statement, is_guarded)

    def _ends_the_loop(self, statement: syntax.Statement) -> bool:
        """It sets a flag that the loop's condition reads."""
        return (
            isinstance(statement, syntax.Assign)
            and statement.targets[0].at.text in self._flags
            and statement.value is not None
            and statement.value.at.text in ("True", "False")
        )

    def _statement(self, statement: syntax.Statement, is_guarded: bool) -> Iterator[syntax.Call]:
        value = statement.value if isinstance(statement, syntax.Assign) else statement
        if value is None:
            return
        uses_answer = self._uses_answer(value)
        if uses_answer and isinstance(statement, syntax.Assign):
            self._answers |= {word for target in statement.targets for word in _words(target.at)}
        if (is_guarded or uses_answer) and not self._asks(value.at):
            yield from _acting_calls(value, is_dropped=value is statement)

    def _asks(self, at: Site) -> bool:
        return at.start <= self._asked_at.start < at.end

    def _uses_answer(self, expression: syntax.Statement) -> bool:
        if self._asks(expression.at) and isinstance(expression, syntax.Walrus):
            self._answers |= _words(expression.target.at)
        return self._asks(expression.at) or not self._answers.isdisjoint(_words(expression.at))


def _acting_calls(expression: syntax.Statement, *, is_dropped: bool) -> Iterator[syntax.Call]:
    if isinstance(expression, syntax.Await):
        expression = expression.value
    if isinstance(expression, syntax.Chain) and isinstance(
        call := expression.links[-1], syntax.Call
    ):
        name = call.callee_at.text
        if _ACTS.fullmatch(name) or (is_dropped and not _HARMLESS.fullmatch(name)):
            yield call
        for argument in call.arguments:
            yield from _acting_calls(argument.value, is_dropped=False)


def _words(at: Site) -> set[str]:
    return set(re.findall(r"\w+", at.text))
