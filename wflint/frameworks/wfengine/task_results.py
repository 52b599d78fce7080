"""A task's result, and which of its pauses the code has not yet told apart from a failure."""

import itertools
from collections.abc import Hashable, Iterable, Sequence

from wfengine import shape
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.values import Test, Unknown, Value
from wflint.source import syntax
from wflint.source.file import Site

ENDINGS = ("completed", "failed")
_WHY = "is only known when the task runs"
_ORDINARY_CODE = "<any other>"


class Field(Unknown, Model):
    """A field of a result. What is made from it hangs on it, so a test of that is noticed."""

    __slots__ = ("name", "result")

    def __init__(self, result: "Result", name: str, symbol: int) -> None:
        super().__init__(result.at, _WHY, symbol)
        self.result = result
        self.name = name

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return self if (self.name, name) == ("status", "value") else self.derive(name)

    def derive(self, operation: Hashable, *others: Value) -> Unknown:
        derived = super().derive(operation, *others)
        derived.forks |= {Test(self.symbol)}
        return derived

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        # Any other field is most likely being logged.
        if self.name in ("checkpoint_token", "checkpoint_gate"):
            self.result.settle(vm)
        return ()

    def may_be(self, vm: Interpreter, constant: Value) -> bool:
        return not vm.paths.known.rule_out([(Test(self.symbol, "in", (constant,)), True)])


class Result(Model):
    """If it `is_mapped`, a pause shows as a failure with one of the nested pause codes."""

    __slots__ = ("_tests_before", "at", "fields", "is_mapped", "pauses")

    def __init__(
        self, vm: Interpreter, at: Site, pauses: Sequence[str], *, is_mapped: bool
    ) -> None:
        self.at = at
        self.pauses = list(pauses)
        self.is_mapped = is_mapped
        self._tests_before = len(vm.conditions.wordings)
        status = vm.one_of((*ENDINGS, *(() if is_mapped else pauses)), at)
        self.fields = {"status": Field(self, "status", status.symbol)}
        for name in ("checkpoint_token", "checkpoint_gate", "error_code", "output", "session_id"):
            self.fields[name] = Field(self, name, status.derive(name).symbol)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return self.fields.get(name) or self.fields["status"].derive(name)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        self.settle(vm)
        return ()

    def settle(self, vm: Interpreter) -> None:
        """Takes each pause that is possible here as dealt with."""
        self.pauses = [pause for pause in self.pauses if not self._may_have(vm, pause)]

    def may_be_completed(self, vm: Interpreter) -> bool:
        return self.fields["status"].may_be(vm, "completed")

    def unchecked_pauses(self, vm: Interpreter) -> list[str]:
        """The pauses that get to this point together with a task that has ended."""
        pauses = [pause for pause in self.pauses if self._may_have(vm, pause)]
        may_have_ended = any(self.fields["status"].may_be(vm, each) for each in ENDINGS)
        is_ordinary = may_have_ended and self.fields["error_code"].may_be(vm, _ORDINARY_CODE)
        return pauses if pauses and is_ordinary and not self._is_tested_otherwise(vm) else []

    def _may_have(self, vm: Interpreter, pause: str) -> bool:
        code = shape.NESTED_PAUSE_CODES[pause]
        status, error_code = ("failed", code) if self.is_mapped else (pause, None)
        return self.fields["status"].may_be(vm, status) and self.fields["error_code"].may_be(
            vm, error_code
        )

    def _is_tested_otherwise(self, vm: Interpreter) -> bool:
        """Whether a condition that the facts do not capture may have been the check."""
        names = {field.symbol: name for name, field in self.fields.items()}
        if any(test.subject in names for test in vm.paths.indirect):
            return True
        for test, wording in itertools.islice(
            vm.conditions.wordings.items(), self._tests_before, None
        ):
            if test.subject in names:
                if names[test.subject] in ("checkpoint_token", "checkpoint_gate", "output"):
                    return True
            elif vm.paths.known.decide(test) is not None and not _only_goes_on(vm, wording.at):
                return True
        return False


def _only_goes_on(vm: Interpreter, condition: Site) -> bool:
    """Whether a condition says no more than that a loop has another round, or how a `try` ended."""
    loops = [node.iterable.at for node, *_ in vm.enclosures if isinstance(node, syntax.For)]
    return condition in loops or condition in vm.conditions.handlers
