"""Values that are new each time, and whether anything keeps them."""

from wflint.evaluate.arguments import Call
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Table
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.describing import FreshValue

RANDOM_ID = "random id"

TABLE = Table()


@TABLE.handles(
    "secrets.token_hex", "secrets.token_urlsafe", "uuid.uuid1", "uuid.uuid4", "uuid.uuid7"
)
def _random_id(vm: Interpreter, call: Call, /, *given: Value) -> Value:
    return vm.tracked(FreshValue(vm, RANDOM_ID, call.at), "is new each time")


def is_kept(vm: Interpreter, value: Model) -> bool:
    """Whether the running root has put it where a later call can find it."""
    pending: list[Value] = list(vm.heap.written_to_older(vm.stack.root.began))
    seen: set[int] = set()
    for each in pending:
        if each is value:
            return True
        if id(each) not in seen and not isinstance(each, Scope):
            seen.add(id(each))
            pending += each.slots.values() if isinstance(each, Cell) else ()
            pending += each.parts() if isinstance(each, Model) else ()
            pending += each.holds if isinstance(each, Unknown) else ()
            pending += each if isinstance(each, tuple | list) else ()
    return False
