"""Django's models, whose `save` inserts a row or changes one."""

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Instance
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.values import MISSING, External, Unknown, Value

TABLE = Table()

_MODEL = "django.db.models.Model"


def _note_a_key(vm: Interpreter, call: Call, field: Unknown) -> Value:
    if "primary_key" in call.named:
        vm.memo[_note_a_key, call.whole] = True
    return MISSING


def _save(vm: Interpreter, call: Call, method: Unknown) -> Value:
    """It inserts if the object was just made, and was given no key."""
    if method.qualified_name != f"{_MODEL}.save":
        return MISSING
    row = next((each for each in method.holds if isinstance(each, Instance)), None)
    calls = (each.happening for each in vm.earlier() if isinstance(each.happening, OutsideCall))
    on_it = [each for each in calls if row in each.result.holds and each.name.startswith(_MODEL)]
    if row is None or [each.name for each in on_it] != [f"{_MODEL}.__init__"]:
        return MISSING
    made = on_it[0].call
    given = {*made.named, *row.slots}
    fields = (row.cls.lookup(name) for name in given)
    has_a_key = any(isinstance(e, Unknown) and (_note_a_key, e.at) in vm.memo for e in fields)
    if has_a_key or made.positional or made.more_named or given & {"id", "pk"}:
        return MISSING
    return vm.call_unknown(External(call.at, f"{_MODEL}.objects.create"), call.with_leading(row))


TABLE.update({"django.db.models.*": _note_a_key, "*.save": _save})
