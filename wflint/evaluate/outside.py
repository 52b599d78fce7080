"""Operations on unknown values, and what handing a value to unknown code does to it."""

import itertools
from collections.abc import Callable, Iterable, Sequence

from wflint.effects import GROWS, NO_EFFECT, Effect, effect_of
from wflint.evaluate.arguments import Call
from wflint.evaluate.cases import note_part, part_of_each
from wflint.evaluate.containers import (
    CHANGING_METHODS,
    Dict,
    List,
    ListVersion,
    is_remembered,
    unknowns_in,
)
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.heap import Cell, lasting_cell
from wflint.evaluate.interpreter import Interpreter, Model, swallowed_by
from wflint.evaluate.labels import labels_of
from wflint.evaluate.native import Method
from wflint.evaluate.sources import (
    ANY_ITEM,
    CALL,
    NO_SOURCES,
    PARAMETER,
    TYPED,
    Reading,
    Source,
    Sources,
    UseKind,
    merged,
    trimmed,
    without_times,
)
from wflint.evaluate.uses import is_of_a_stream
from wflint.evaluate.values import (
    MISSING,
    Choice,
    External,
    Gap,
    JoinedPath,
    Object,
    Unknown,
    Value,
    alternatives,
    forks_of,
    join,
)
from wflint.source import syntax
from wflint.source.file import Site

# Given known values, these give the same in every run, so their result is no free condition.
_PURE_MODULES = ("collections", "fnmatch", "itertools", "json", "math", "operator", "re", "string")
_PATH_MAKERS = ("os.path.join", "pathlib.Path")
_WHOLE_TIME = ("isoformat", "strftime", "timestamp")
_LIMITS_OF_A_PROMPT = ("choices", "type", "value_proc")
_MAX_OPTIONS = 24
_MAX_UNKNOWN_OPTIONS = 3
_MAX_HELD = 8
_MAX_SLOTS_SEARCHED_AGAIN = 24
_MAX_REACHED = 2_000


class Entry(Unknown):
    """The `get` of an unknown mapping whose uses are noted."""

    __slots__ = ("mapping",)

    def __init__(self, mapping: Unknown) -> None:
        super().__init__(mapping.at, mapping.why, hash((mapping.symbol, "get")), mapping.forks)
        self.mapping = mapping
        self.access = mapping.access_to("get")
        self.inherit([mapping])


class Pick(Unknown):
    """Whether a callee that is one of several is the first of them."""

    __slots__ = ()

    def __init__(self, callee: Unknown, others: int) -> None:
        plain = callee.derive(others)
        super().__init__(plain.at, plain.why, plain.symbol, plain.forks, plain.holds)
        self.sources, self.influences = plain.sources, plain.influences


def attribute_of(vm: Interpreter, value: Unknown, name: str, at: Site) -> Value:
    if isinstance(value, External):
        return vm.external(f"{value.name}.{name}", at)
    if options := options_of(value):
        return part_of_each(value, options, [vm.attribute(e, name, at) for e in options], name)
    if name == "get" and value.access and value.access.source:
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
        if (isinstance(node, syntax.Try) and node.handlers) or swallowed_by(manager):
            return True
    return False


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


def options_of(value: Unknown) -> Sequence[Value]:
    """The alternatives of a choice, if any is worth following. None would only raise."""
    if not isinstance(value, Choice):
        return ()
    options = [each for each in alternatives(value) if each is not None]
    is_worth_it = any(isinstance(each, Model) for each in options) or (
        len(options) <= _MAX_UNKNOWN_OPTIONS and any(map(_is_named, options))
    )
    is_modest = len(options) <= _MAX_OPTIONS and not any(type(each) is Choice for each in options)
    return options if is_worth_it and is_modest else ()


def _is_named(value: Value) -> bool:
    access = value.access if isinstance(value, Unknown) else None
    return bool(access and (access.name or access.source))


def call_of(vm: Interpreter, callee: Unknown, call: Call) -> Value:
    if options := options_of(callee):
        return _call_any(vm, callee, options, call)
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


def _call_any(vm: Interpreter, choice: Unknown, options: Sequence[Value], call: Call) -> Value:
    ended: list[Value] = []
    results: list[Value] = []

    def call_one(option: Value) -> Value:
        results.append(vm.call(option, call))
        ended.append(option)
        return results[-1]

    result = _branch_among(vm, choice, options, call.at, call_one)
    note_part(choice, ended, results, result)
    return result


def _branch_among(
    vm: Interpreter,
    choice: Unknown,
    options: Sequence[Value],
    at: Site,
    action: Callable[[Value], Value],
) -> Value:
    first, *others = options
    if not others:
        return action(first)
    return vm.paths.branch(
        Pick(choice, len(others)),
        at,
        lambda: action(first),
        lambda: _branch_among(vm, choice, others, at, action),
    )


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
    result.influences = merged(result.influences, _influences(reached))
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
    if stack.calls_being_memoised and effect.kind not in ("log", "prompt"):  # It is made once.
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
    source = result.access.source if result.access else None
    is_by_a_key = any(isinstance(each, str) for each in call.positional[:1])
    is_a_get = name.endswith(".get") and (is_by_a_key or source is not None)
    return is_a_get or (source is not None and source.kind != PARAMETER)


def note_passed(vm: Interpreter, call: Call) -> None:
    """For a call that is known to read its arguments, and to leave them as they are."""
    for each in reached_from(call.values):
        vm.note_use(each, "passed", call.whole, "")


def note_kept(vm: Interpreter, returned: Value) -> None:
    """Tells those who watch what outlasts the root, which is about to end."""
    if vm.stack.watches:
        earlier = {symbol for watch in vm.stack.watches for symbol in watch.stored_before}
        stored = (each for each in stored_by_the_root(vm) if each.symbol not in earlier)
        for each in (*reached_from(alternatives(returned)), *stored):
            vm.note_use(each, "kept", vm.stack.root.at)


def stored_by_the_root(vm: Interpreter) -> list[Unknown]:
    """What it has put, so far, in objects that outlast it."""
    stored = reached_from(vm.heap.written_to_older(vm.stack.root.began))
    return [each for each in stored if isinstance(each, Unknown)]


def reached_from(values: Iterable[Value]) -> list[Value]:
    """As `contents`, through objects of any kind."""
    found = {id(value): value for value in values}
    pending = list(found.values())
    for value in itertools.islice(pending, _MAX_REACHED):
        parts = [*value.parts()] if isinstance(value, Model) else []
        parts += (
            value.slots.values() if isinstance(value, Cell) and isinstance(value, Model) else ()
        )
        parts += value.items if isinstance(value, ListVersion) else ()
        parts += value.holds if isinstance(value, (Choice, Gap)) else ()
        parts += value if isinstance(value, tuple) else ()
        for part in parts:
            if id(part) not in found:
                found[id(part)] = part
                pending.append(part)
    return pending


def hand_over(
    vm: Interpreter, values: Iterable[Value], cause: Unknown, name: str | None
) -> list[Value]:
    """Returns all that unknown code can reach from the values."""
    access = cause.access
    cause = Unknown(cause.at, cause.why, cause.symbol, cause.forks).as_lost()
    cause.access = access
    kind: UseKind = "stored" if name is None else "passed"
    given, seen, noted = list(values), dict[int, Value](), vm.stack.handed_over
    in_objects: list[Value] = []
    used: list[Value] = []
    for pending in (given, in_objects):
        for value in pending:
            if id(value) in seen or not isinstance(value, (Object, tuple)):
                continue
            seen[id(value)] = value
            if isinstance(value, Model):
                held = value.escape(vm, cause)
                if not isinstance(value, Cell) or isinstance(value, (List, Dict)):
                    pending += held
                elif len(value.slots) <= _MAX_SLOTS_SEARCHED_AGAIN or value not in noted:
                    noted.add(value)
                    in_objects += held
            elif isinstance(value, tuple):
                pending += value
            elif isinstance(value, Unknown):
                pending += value.objects()
                # An object may be handed over on every line, with all that it holds.
                if pending is given or value not in noted:
                    noted.add(value)
                    used.append(value)
                    used += value.holds if isinstance(value, (Choice, Gap)) else ()
    vm.note_uses([each for each in used if isinstance(each, Unknown)], kind, cause.at, name)
    vm.budget.spent += len(seen) // 2
    return list(seen.values())


def contents(values: Iterable[Value]) -> list[Value]:
    """The values, and all that is in those that are containers or choices."""
    found, seen = list(values), set[int]()
    for value in found:
        if id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, (Choice, Gap)):
                found += value.objects()
            elif isinstance(value, (List, Dict, tuple)):
                found += value if isinstance(value, tuple) else value.parts()
    return found


def influences_on(*values: Value) -> Sources:
    """The sources that any of the values, or anything in them, may be made from."""
    return _influences(contents(values))


def _influences(values: Iterable[Value]) -> Sources:
    found = [each.influences for each in values if isinstance(each, Unknown)]
    return trimmed(NO_SOURCES.union(*found))
