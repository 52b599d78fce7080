"""How pytest and unittest expect an exception."""

from collections.abc import Mapping
from typing import ClassVar

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Base
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.managers import Swallower
from wflint.evaluate.native import Native, Table
from wflint.evaluate.values import Value
from wflint.source import syntax

TABLE = Table()


@TABLE.handles("pytest.raises")
def _raises(
    vm: Interpreter, call: Call, expected: Value, /, *rest: Value, **options: Value
) -> Value:
    manager = Swallower(expected if isinstance(expected, tuple) else (expected,))
    if not rest or vm.scope is None:
        return manager
    with vm.inside(syntax.With(call.at, syntax.Unsupported(call.at), None, ()), vm.scope, manager):
        vm.paths.landing(
            "raise", lambda: vm.call(rest[0], call.with_arguments(*rest[1:], **options))
        )
    return vm.unknown(call.whole, "is the exception that was expected")


def _assert_raises(
    vm: Interpreter, call: Call, case: Value, expected: Value, /, *rest: Value
) -> Value:
    return _raises(vm, call, expected, *rest)


def _assert_raises_regex(
    vm: Interpreter, call: Call, case: Value, expected: Value, pattern: Value, /, *rest: Value
) -> Value:
    return _raises(vm, call, expected, *rest)


class _TestCase(Base):
    __slots__ = ()

    members: ClassVar[Mapping[str, Value]] = {
        "assertRaises": Native("unittest.TestCase.assertRaises", _assert_raises),
        "assertRaisesRegex": Native("unittest.TestCase.assertRaisesRegex", _assert_raises_regex),
    }


TABLE.update(dict.fromkeys(("unittest.TestCase", "unittest.IsolatedAsyncioTestCase"), _TestCase()))
