"""Operations on unknown values: their parts, and calls of them."""

from collections.abc import Sequence

from wflint.effects import GROWS, NO_EFFECT, Effect, effect_of
from wflint.evaluate import choices
from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import (
    CHANGING_METHODS,
    Dict,
    List,
    is_remembered,
    unknowns_in,
)
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.heap import Cell, lasting_cell
from wflint.evaluate.interpreter import Interpreter, Model, swallowed_by
from wflint.evaluate.labels import labels_of
from wflint.evaluate.native import Method
from wflint.evaluate.reachable import (
    hand_over,
    influences_on,
    reached_from,
    union_of_influences,
)
from wflint.evaluate.sources import (
    ANY_ITEM,
    CALL,
    PARAMETER,
    TYPED,
    Reading,
    Source,
    merged,
    without_times,
)
from wflint.evaluate.uses import is_of_a_stream
from wflint.evaluate.values import (
    MISSING,
    Choice,
    External,
    JoinedPath,
    Unknown,
    Value,
    forks_of,
    join,
    source_of,
)
from wflint.source import syntax
from wflint.source.file import Site

# Given known values, these give the same in every run, so their result is no free condition.
_PURE_MODULES = ("collections", "fnmatch", "itertools", "json", "math", "operator", "re", "string")
_PATH_MAKERS = ("os.path.join", "pathlib.Path")
_WHOLE_TIME = ("isoformat", "strftime", "timestamp")
_LIMITS_OF_A_PROMPT = ("choices", "type", "value_proc")
_MAX_HELD = 8


class Entry(Unknown):
    """The `get` of an unknown mapping whose uses are noted."""

    __slots__ = ("mapping",)

    def __init__(self, mapping: Unknown) -> None:
        super().__init__(mapping.at, mapping.why, hash((mapping.symbol, "get")), mapping.forks)
        self.mapping = mapping
        self.access = mapping.access_to("get")
        self.inherit([mapping])


def attribute_of(vm: Interpreter, value: Unknown, name: str, at: Site) -> Value:
    if isinstance(value, External):
        return vm.external(f"{value.name}.{name}", at)
    part = choices.attribute(vm, value, name, at) if isinstance(value, Choice) else MISSING
    if part is not MISSING:
        return part
    if name == "get" and source_of(value):
        return Entry(value)
    if name == "open" and isinstance(value, JoinedPath):
        return Method(vm.external("builtins.open", at), value)
    return part_of(vm, value, name, at, is_attribute=True)


def stored_parts(vm: Interpreter) -> Cell:
    """What has been put under a constant key of an unknown value, by the symbol of that part."""
    return lasting_cell(vm.memo, stored_parts)


def part_of(
    vm: Interpreter, value: Unknown, step: str | int, at: Site, *, is_attribute: bool = False
) -> Unknown:
    part = value.part(step)
    if is_of_a_stream(value) and may_fall_back(vm):  # As good as a test of its kind.
        vm.note_use(value, "compared", at)
    if part.sources and step not in _WHOLE_TIME:  # Such as its date.
        part.sources = without_times(part.sources)
    if stored := stored_parts(vm).slots.get(part.symbol):
        part.influences = merged(part.influences, influences_on(stored))
    if part.influences:
        vm.note_uses((part,), "read", at, step, is_attribute)
    return part


def may_fall_back(vm: Interpreter) -> bool:
    """Whether a failure here is caught within its round. A `try` around a whole loop ends that."""
    for node, _, manager, *_ in reversed(vm.enclosures):
        if isinstance(node, syntax.For | syntax.While):
            break
        handlers = node.handlers if isinstance(node, syntax.Try) else ()
        if not all(map(_ends_by_raising, handlers)) or swallowed_by(manager):
            return True
    return False


def _ends_by_raising(handler: syntax.Handler) -> bool:
    """On every way: an `if` before the `raise` may leave in another."""
    last = handler.body[-1] if handler.body else None
    is_straight = not any(isinstance(each, syntax.If | syntax.Try) for each in handler.body)
    return is_straight and isinstance(last, syntax.Jump) and last.kind == "raise"


def under_own_key(mapping: Unknown, key: Unknown) -> Unknown | None:
    """One of a mapping's values, if the key was taken from that mapping."""
    access = mapping.access
    if not (access and access.source and key.access and key.access.source is access.source):
        return None
    if key.access.steps not in ((*access.steps, ANY_ITEM), (*access.steps, "keys", CALL, ANY_ITEM)):
        return None
    value = mapping.derive("entry", key)
    value.access = access.then("values").then(CALL).then(ANY_ITEM)
    return value


def call_of(vm: Interpreter, callee: Unknown, call: Call) -> Value:
    if options := choices.options_of(callee):
        return choices.call_any(vm, callee, options, call)
    for handler in vm.names.handlers_for(callee.qualified_name):
        if (value := handler(vm, call, callee)) is not MISSING:
            return value
    if isinstance(callee, Entry) and call.positional and isinstance(call.positional[0], str):
        part = part_of(vm, callee.mapping, call.positional[0], call.whole)
        default = next(iter(call.positional[1:]), None)
        is_a_word = isinstance(default, str | bool) and default
        vm.note_use(part, "defaulted", call.whole, default if is_a_word else None)
        is_blank = default is None or vm.truth(default, call.at) is False
        return part if is_blank else join([part, default], part.derive("default").as_lost())
    result = vm.call_unknown(callee, call)
    if callee.qualified_name in _PATH_MAKERS:
        return JoinedPath(result, call.positional)
    is_fixed = (
        isinstance(callee, External)
        and callee.name.partition(".")[0] in _PURE_MODULES
        and not any(isinstance(each, Unknown) for each in (*call.values, *unknowns_in(call.values)))
    )
    return result.as_lost() if is_fixed else result


def call_unknown(vm: Interpreter, callee: Value, call: Call, why: str) -> Unknown:
    vm.risks += 1
    result = vm.unknown(call.whole, why)
    result.forks = forks_of((callee, *call.values))
    name, labels = "", tuple[str, ...]()
    is_given_nothing = any(type(each) is Dict and not each.slots for each in call.positional[:1])
    if isinstance(callee, Unknown):
        name, result.access = callee.qualified_name, callee.access_to(CALL)
        if effect_of(name).kind in ("write", "unclear", "request"):
            labels = labels_of(vm, call.values)
        result.inherit([callee])
        # The receiver is not passed on, but what it may give access to is reached.
        given = [*callee.objects(), *call.values]
        reached = _logged(vm, given, name, call.whole) or hand_over(vm, given, result, name)
    else:
        reached = hand_over(vm, [callee, *call.values], result, name)
    result.holds = [each for each in reached if isinstance(each, Model)][:_MAX_HELD]
    # A line of text or a record that is put together there is most often an entry of a log.
    is_data = any(type(each) is Unknown and each.access for each in call.positional)
    grows = is_data and name.endswith((".append", ".extend")) and is_remembered(callee)
    result.influences = merged(result.influences, union_of_influences(reached))
    # Only a tool is invoked with an empty dict.
    is_no_model = is_given_nothing and effect_of(name).kind == "model"
    effect = GROWS if grows else NO_EFFECT if is_no_model else None
    note_call(vm, name, call, result, effect, labels)
    return result


def _logged(vm: Interpreter, values: Sequence[Value], name: str, at: Site) -> list[Value]:
    """All that a log is given, if that is plain data, which it leaves as it is. Else nothing."""
    reached = reached_from(values) if effect_of(name).kind == "log" else []
    if any(isinstance(each, Model) and not isinstance(each, (Dict, List)) for each in reached):
        return []
    vm.note_uses([each for each in reached if isinstance(each, Unknown)], "passed", at, name)
    return reached


def note_call(
    vm: Interpreter,
    name: str,
    call: Call,
    result: Unknown,
    effect: Effect | None = None,
    labels: tuple[str, ...] = (),
) -> None:
    """Adds an outside call to the history. From here on, a result that may vary is traced."""
    stack, reading = vm.stack, None
    effect = effect or vm.named_calls.effect_of(name) or effect_of(name)
    if name.rpartition(".")[2] in CHANGING_METHODS and call.positional:
        vm.note_change(result, call.at)
    if effect.kind == "read" and effect.is_guess and _reads_plain_data(name, call, result):
        effect = NO_EFFECT
    is_memoised = any(each.is_known for each in stack.caches)
    if is_memoised and effect.kind not in ("log", "prompt"):  # It is made once.
        effect = NO_EFFECT
    if stack.root.function and (effect.varies or effect.is_unsettled):
        reading = Reading(effect.kind, call.whole)
        result.influences = result.influences | {reading}
    if effect.kind == "prompt" and call.named.keys().isdisjoint(_LIMITS_OF_A_PROMPT):
        result.influences = result.influences | {Source(TYPED, call.whole)}
    began = stack.threads[-1].call_depth if stack.threads else 0
    holds_the_loop = effect.kind == "prompt" and any(
        each.function.is_async for each in stack.frames[began:]
    )
    place, enclosures = vm.branch_place(call.at), tuple(vm.enclosures)
    made = OutsideCall(
        place, enclosures, name, call, result, effect, reading, holds_the_loop, labels
    )
    vm.happen(made)
    if effect.kind == "prompt" and stack.frames:
        vm.events.append(made)  # So that it shows among what runs at once.


def _reads_plain_data(name: str, call: Call, result: Unknown) -> bool:
    """A `get` with a constant key is most likely a dict's, as is one on what a caller gave."""
    source = source_of(result)
    if len(call.positional) == 2 and isinstance(call.positional[0], tuple):
        return False  # That is a namespace and a key of a store.
    is_by_a_key = any(isinstance(each, str) for each in call.positional[:1])
    is_a_get = name.endswith(".get") and (is_by_a_key or source is not None)
    return is_a_get or (source is not None and source.kind != PARAMETER)
