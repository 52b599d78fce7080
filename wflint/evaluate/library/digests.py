"""Hashes of constants, which look random and are the same each time."""

import hashlib
import uuid
from collections.abc import Iterable

from wflint.evaluate.arguments import Call
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Native, Table
from wflint.evaluate.values import MISSING, External, Unknown, Value
from wflint.source.file import Site

TABLE = Table()

_ALGORITHMS = ("md5", "sha1", "sha256", "sha512")
_NAMESPACES = {
    f"uuid.{name}": getattr(uuid, name)
    for name in ("NAMESPACE_DNS", "NAMESPACE_OID", "NAMESPACE_URL")
}


class _Digest(Cell, Model):
    """Its text is in a slot, since it is not known once more has been added."""

    __slots__ = ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "hexdigest":
            return Native(name, lambda vm, call: self.slots["text"])
        return vm.unknown(at, "is not followed", self).part(name)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        vm.heap.write(self, "text", cause.derive("text"))
        return ()


def _hash(vm: Interpreter, call: Call, function: Unknown) -> Value:
    algorithm = function.qualified_name.removeprefix("hashlib.")
    match call.positional:
        case [bytes(content)] if algorithm in _ALGORITHMS:
            return _Digest(
                {"text": hashlib.new(algorithm, content, usedforsecurity=False).hexdigest()}
            )
    return MISSING


def _id_of_a_name(vm: Interpreter, call: Call, function: Unknown) -> Value:
    """Its text stands for it."""
    match call.positional:
        case [External(name=namespace), str(name)] if (
            namespace in _NAMESPACES and name.isprintable()
        ):
            return str(uuid.uuid5(_NAMESPACES[namespace], name))
    return MISSING


TABLE.update({"hashlib.*": _hash, "*.uuid5": _id_of_a_name})
