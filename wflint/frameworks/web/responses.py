"""What a handler returns to its client."""

from wflint.evaluate.classes import Instance
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.reachable import influences_on, reached_from
from wflint.evaluate.values import Gap, Unknown, Value, alternatives
from wflint.facts.values import Mapping
from wflint.frameworks import describing


def watch_responses(vm: Interpreter, sent: Value) -> list[Mapping]:
    """Once the root has ended, the list has the bodies that were made from here on.

    It stays empty if the handler goes on to test what it has `sent`, and so may raise instead.
    """
    responses: list[Mapping] = []
    now, room = vm.heap.mark().time, describing.Room(depth=2)
    earlier = {each: len(each.uses) for each in influences_on(*reached_from([sent]))}

    def look() -> None:
        later = (use for each, count in earlier.items() for use in list(each.uses)[count:])
        if any(use.kind in ("compared", "truth") for use in later):
            return
        bodies = list(map(_body_of, alternatives(vm.stack.returned)))
        for body in bodies if None not in bodies else ():
            if body and body.born >= now:
                entries = {key: _as_given(value) for key, value in body.slots.items()}
                responses.append(describing.describe_entries(vm, entries, room=room))

    vm.stack.endings.append(look)
    return responses


def _body_of(response: Value) -> Dict | Instance | None:
    """It may come with a status code, or inside what `jsonify` or the like has made of it."""
    if isinstance(response, tuple):
        response = next(iter(response), None)
    if isinstance(response, Unknown):
        response = next(iter(response.objects()), None)
    return response if isinstance(response, Dict | Instance) else None


def _as_given(entry: Value) -> Value:
    """Before the host's own code had it."""
    return entry.holds[0] if isinstance(entry, Gap) and len(entry.holds) == 1 else entry
