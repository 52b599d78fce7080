"""What happened in an evaluation."""

from collections.abc import Iterable

from wflint.evaluate.interpreter import Interpreter
from wflint.facts import Fact


def facts(vm: Interpreter) -> Iterable[Fact]:
    return ()
