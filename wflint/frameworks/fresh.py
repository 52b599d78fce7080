"""Values that are new each time, and whether anything keeps them."""

import functools
from collections.abc import Iterable

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Class, Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Table
from wflint.evaluate.outside import note_call
from wflint.evaluate.places import Frame
from wflint.evaluate.reachable import influences_on, reached_from
from wflint.evaluate.scopes import Deferred, Scope
from wflint.evaluate.sources import TIME, shows_the_seconds, without_times
from wflint.evaluate.state import Root
from wflint.evaluate.values import MISSING, External, Unknown, Value
from wflint.facts.workflows import Lifetime
from wflint.frameworks.describing import FreshValue, entry, situation
from wflint.frameworks.web.handlers import is_made_for_a_client
from wflint.source import syntax
from wflint.source.file import Site

RANDOM_ID = "random id"

TABLE = Table()

_CLOCKS = (
    *("datetime.datetime.now", "datetime.datetime.utcnow", "django.utils.timezone.now"),
    *("time.monotonic", "time.time", "time.time_ns"),
)
_FROM_A_RANGE = ("random.randint", "random.randrange", "secrets.randbelow")
_FROM_AN_ALPHABET = ("random.choice", "random.choices", "random.sample", "secrets.choice")
_CHANCES = (
    *("os.urandom", "secrets.randbits", "secrets.token_bytes"),
    *("random.getrandbits", "random.random", *_FROM_A_RANGE, *_FROM_AN_ALPHABET),
)
_GENERATORS = ("numpy.random.RandomState", "numpy.random.default_rng", "random.Random")
_MIN_RANGE_OF_AN_ID = 999
_MIN_ALPHABET = 10


@TABLE.handles(
    "secrets.token_hex",
    "secrets.token_urlsafe",
    "uuid.uuid1",
    "uuid.uuid4",
    "uuid.uuid7",
    "nanoid.generate",
    "shortuuid.uuid",
    "ulid.new",
    "uuid6.uuid7",
    "uuid_utils.uuid4",
    "uuid_utils.uuid7",
)
def _random_id(vm: Interpreter, call: Call, /, *given: Value) -> Value:
    source = FreshValue(vm, RANDOM_ID, call.at)
    made = vm.tracked(source, "is new each time")
    if any(each.has_one_entry for each in vm.stack.caches):  # It is drawn once, as if at start-up.
        here = situation(vm)
        source.made = here._replace(entry=here.entry._replace(host="", role="startup"))
    else:
        note_call(vm, "uuid.uuid4", call, made)
    return made


def _new_unless_given(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    """Given a text, such a class only parses it."""
    is_new = callee.qualified_name in ("bson.ObjectId", "ulid.ULID") and not any(call.values)
    return _random_id(vm, call) if is_new else MISSING


TABLE.update(dict.fromkeys(("*.ObjectId", "*.ULID"), _new_unless_given))


def new_each_time(vm: Interpreter, call: Call, callee: Unknown, kind: str = RANDOM_ID) -> Unknown:
    """The result of an outside call that never gives the same again."""
    made, source = vm.call_unknown(callee, call), FreshValue(vm, kind, call.at)
    made.sources, made.influences = frozenset([source]), made.influences | {source}
    return made


def _clock_or_chance(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    """Either may be made into an id. Inside a run, it is only an effect."""
    name = callee.qualified_name
    if vm.is_hosted:
        return MISSING
    if name in _CLOCKS:
        return new_each_time(vm, call, callee, TIME)
    is_by_chance = name in _CHANCES and _seed not in vm.memo
    if name in _FROM_AN_ALPHABET:
        is_an_id = any(isinstance(e, str) and len(e) >= _MIN_ALPHABET for e in call.positional[:1])
    else:
        is_an_id = name not in _FROM_A_RANGE or _is_wide(call)
    return new_each_time(vm, call, callee) if is_by_chance and is_an_id else MISSING


def _is_wide(bounds: Call) -> bool:
    """A number from a small or unknown range may pick one of the ids that there are."""
    return any(isinstance(each, int) and each >= _MIN_RANGE_OF_AN_ID for each in bounds.values)


def _seed(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    vm.memo[_seed] = True
    return MISSING


class _Seeded(Model):
    """A generator of numbers. Made anew by the function that draws, it gives the same each time."""

    __slots__ = ("generator", "root")

    def __init__(self, generator: Unknown, root: Root) -> None:
        self.generator = generator
        self.root = root

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if self.root.function and self.root is vm.stack.root:
            return self.generator.derive(name)
        return vm.attribute(self.generator, name, at)


def _generator(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    seeds = [each for each in call.values if each is not None]
    varies = any(each.kind in ("chance", "clock", TIME) for each in influences_on(*seeds))
    if callee.qualified_name in _GENERATORS and seeds and not varies:
        return _Seeded(vm.call_unknown(callee, call), vm.stack.root)
    return MISSING


def _format_time(vm: Interpreter, call: Call, method: Unknown) -> Value:
    """A format without the seconds gives the same text for a while."""
    text = vm.call_unknown(method, call)
    if not any(map(shows_the_seconds, call.values)):
        text.sources = without_times(text.sources)
    return text


def _iso_time(vm: Interpreter, call: Call, method: Unknown) -> Value:
    is_coarse = any(each in ("hours", "minutes") for each in call.values)
    return _format_time(vm, call, method) if is_coarse else MISSING


TABLE.update({f"*.{name.rpartition('.')[2]}": _clock_or_chance for name in (*_CLOCKS, *_CHANCES)})
TABLE.update({f"*.{name.rpartition('.')[2]}": _generator for name in _GENERATORS})
TABLE.update({"*.isoformat": _iso_time, "*.seed": _seed, "*.strftime": _format_time})


@TABLE.handles("tempfile.NamedTemporaryFile", "tempfile.TemporaryDirectory", "tempfile.mkdtemp")
def _temporary_path(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    made = vm.call_unknown(External(call.at, "tempfile.mkdtemp"), call)
    made.influences |= {FreshValue(vm, "temporary path", call.at)}
    return made


class MemoryStore(FreshValue):
    """A store that lives as long as whatever holds it."""

    __slots__ = ("is_cached", "is_for_someone", "is_kept_later", "made_by", "made_in")

    def __init__(self, vm: Interpreter, at: Site) -> None:
        super().__init__(vm, "store", at)
        self.made_in = entry(vm)
        self.is_cached = self.made is None
        frames = vm.stack.frames[self.made_in.is_request and self.made_in.kind == "function" :]
        given = (each.scope.slots.get(p.name) for each in frames for p in each.function.parameters)
        self.is_for_someone = bool(influences_on(*given)) or is_made_for_a_client(
            vm.stack.root.function
        )
        """What makes it takes something from a caller, which may be the user."""
        is_its_own = (
            self.made_in.is_script and not self.is_cached and all(map(_keeps_nothing, frames))
        )
        self.made_by = vm.callers[0].location() if is_its_own and frames else None
        self.is_kept_later = False
        """It is put away only after a run on it."""

    def lifetime(self, vm: Interpreter, holder: Model) -> Lifetime:
        made_in = self.made_in
        # Another page is evaluated as an import is, though it is run for each user.
        in_sessions = vm.memo.get((note_in_a_session, made_in), ())
        if made_in.is_script and not self.is_cached and _is_among(holder, in_sessions):
            return "unknown"
        if made_in.is_script or made_in.role == "startup":
            return "process"
        is_shared = (
            self.is_cached
            or not made_in.is_request
            or (made_in.kind == "function" and is_kept(vm, holder, (Class, Instance, Scope)))
        )
        if is_shared:
            return "unknown" if self.is_for_someone else "process"
        is_dropped = self.made is not None and made_in == entry(vm) and not is_kept(vm, holder)
        if is_dropped:
            vm.stack.endings.append(functools.partial(self._note_if_kept, vm, holder))
        return "request" if is_dropped else "unknown"

    def _note_if_kept(self, vm: Interpreter, holder: Model) -> None:
        # A host may keep what a handler returns, as Gradio does in a `State`.
        is_returned = _is_among(holder, [vm.stack.returned])
        self.is_kept_later = self.made is None or is_returned or is_kept(vm, holder)


def _keeps_nothing(frame: Frame) -> bool:
    """It chooses nothing, and names nothing in which an earlier call could have left a store."""
    function, scope = frame.function, frame.scope
    if any(isinstance(each, syntax.If | syntax.Try | syntax.With) for each in function.body):
        return False
    named = (scope.find(name) for name in function.usage.read)
    own = (each.as_far_as_known if isinstance(each, Deferred) else each for each in named)
    holders = (
        each for each in own if isinstance(each, Class | Dict | List) and each.born < scope.born
    )
    is_indirect = not function.usage.read.isdisjoint(("__class__", "type"))
    return not (function.usage.rebound or is_indirect or any(map(_may_hold_a_store, holders)))


def _may_hold_a_store(holder: Class | Dict | List) -> bool:
    return (
        not isinstance(holder, Class)
        or None in holder.slots.values()
        or any(isinstance(each, Dict) for each in holder.slots.values())
    )


def holds_a_memory_store(value: Value) -> bool:
    sources = (getattr(each, "source", None) for each in reached_from([value]))
    return any(isinstance(each, MemoryStore) for each in sources)


def note_in_a_session(vm: Interpreter, value: Value) -> None:
    vm.memo.setdefault((note_in_a_session, entry(vm)), []).append(value)


def is_kept(vm: Interpreter, value: Value, kinds: tuple[type[Cell], ...] = (Cell,)) -> bool:
    """Whether the running root has put it where a later call can find it."""
    return _is_among(value, vm.heap.written_to_older(vm.stack.root.began, kinds))


def _is_among(value: Value, holders: Iterable[Value]) -> bool:
    pending = list(holders)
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
