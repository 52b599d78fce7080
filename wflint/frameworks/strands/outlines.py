"""Describes agents for `wflint graph`."""

from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Value
from wflint.frameworks import agent_outlines
from wflint.frameworks.strands.table import FRAMEWORK
from wflint.outline import Part


def workflows(vm: Interpreter) -> Iterator[Part]:
    return agent_outlines.workflows(vm, FRAMEWORK)


def describe(vm: Interpreter, value: Value) -> Part | None:
    return agent_outlines.describe(vm, value, FRAMEWORK)
