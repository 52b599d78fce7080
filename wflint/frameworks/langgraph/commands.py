"""Pausing, and the commands that resume or steer a run."""

from collections.abc import Iterator
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.items import Subscriptable
from wflint.evaluate.native import Table
from wflint.evaluate.places import Place
from wflint.evaluate.reachable import influences_on
from wflint.evaluate.sources import Source, Supplied
from wflint.evaluate.values import External, Unknown, Value, alternatives, join, possible_items
from wflint.evaluate.wording import where
from wflint.facts.pauses import PauseInAThread
from wflint.facts.runs import Resume
from wflint.facts.values import Data, Origin, Use
from wflint.frameworks import describing
from wflint.frameworks.actions import note_asking
from wflint.frameworks.describing import Record
from wflint.frameworks.guards import expects, tests_before
from wflint.frameworks.langgraph.configs import is_outside_a_run
from wflint.frameworks.langgraph.model import FRAMEWORK
from wflint.frameworks.langgraph.runs import is_expected_to_fail
from wflint.frameworks.pausing import note_pause, unconditional_place
from wflint.source.file import Site

TABLE = Table()
PARENT = "__parent__"
SUPPOSED_ANSWER = "<supposed answer>"
"""The key in the memo of what every pause gives, while a node is tried with one answer."""


class Resumed(NamedTuple):
    place: Place
    fact: Resume
    is_sent: bool
    """It goes straight to a server."""


class Stranded(NamedTuple):
    place: Place
    fact: PauseInAThread


@TABLE.handles("langgraph.types.interrupt")
def _interrupt(vm: Interpreter, call: Call, /, value: Value = None, **options: Value) -> Value:
    if SUPPOSED_ANSWER in vm.memo:
        supposed: Value = vm.memo[SUPPOSED_ANSWER]
        return supposed
    around = (each for each in vm.enclosures if each.call_depth == len(vm.stack.frames))
    if is_outside_a_run(vm) and any(expects(vm, each, ".RuntimeError") for each in around):
        return vm.fail(RuntimeError, call.whole)
    answer = Source("answer", call.whole)
    note_asking(vm, pause := note_pause(vm, call.at, FRAMEWORK), value, answer)
    for thread in [each for each in vm.stack.threads if not each.has_context][:1]:
        place = pause.place._replace(at=thread.at, callers=vm.callers[: thread.call_depth])
        fact = PauseInAThread(where(vm, place), pause.as_witness(thread.call_depth))
        vm.events.append(Stranded(place, fact))
    vm.risks += 1
    return vm.tracked(answer, "is a person's answer")


@TABLE.handles("langgraph.errors.NodeInterrupt")
def _node_interrupt(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    note_asking(vm, note_pause(vm, call.at, FRAMEWORK))
    return External(call.at, "langgraph.errors.GraphInterrupt")


def note_resume(
    vm: Interpreter,
    at: Site,
    value: Value,
    *,
    is_alone: bool,
    is_sent: bool = False,
    unused_thread: Data | None = None,
) -> None:
    if not is_expected_to_fail(vm):
        place, situation = unconditional_place(vm, at), describing.situation(vm)
        described = describing.describe(vm, value)
        entries = value.slots.items() if isinstance(value, Dict) else ()
        answers = (each for key, each in entries if isinstance(key, Unknown))
        by_id = tuple(describing.describe(vm, each) for each in possible_items(answers))
        is_true = isinstance(value, Unknown) and bool(vm.paths.decide(value))
        fact = Resume(where(vm, place), FRAMEWORK, situation, described, is_alone, by_id, is_true)
        fact = fact._replace(unused_thread=unused_thread, checks=tuple(_checks(vm, value)))
        blanks = frozenset((key, blank) for key, each in entries for blank in _blanks(each))
        fact = fact._replace(blanks=blanks)
        vm.events.append(Resumed(place, fact, is_sent))


def _blanks(entry: Value) -> list[str | None]:
    """What an optional text of a request may be, unless the code has looked at it."""
    options = alternatives(entry)
    sources = (each.access.source for each in options if isinstance(each, Unknown) and each.access)
    source = next((each for each in sources if isinstance(each, Supplied)), None)
    if source is None or not (source.may_be_blank and source.are_uses_noted):
        return []
    tests = {use.at for use in source.uses if use.kind in ("compared", "counted", "truth")}
    if len(options) == 1:
        return [] if tests else [None, ""]
    # The one test is that of `text or ""`.
    return [
        None if each is None else "" for each in options if each in (None, "") and len(tests) < 2
    ]


def _checks(vm: Interpreter, value: Value) -> Iterator[tuple[Origin, Use]]:
    for source in sorted(influences_on(value), key=lambda each: each.order):
        origin = describing.origin(vm, source)
        for use in describing.uses(source) if origin.is_free else ():
            if use.constants or str(use.detail).startswith("re."):
                yield origin, use


class _Command(Subscriptable):
    __slots__ = ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return PARENT if name == "PARENT" else super().attribute(vm, name, at)

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        return self

    def call(self, vm: Interpreter, call: Call) -> Value:
        if call.more_named:
            return vm.unknown(call.whole, "has arguments that are not known")
        fields = {
            name: Dict(dict(value.slots), at=value.at) if isinstance(value, Dict) else value
            for name, value in call.named.items()
        }
        if "goto" in fields:
            fields["goto"] = _spelled_out(vm, fields["goto"], call.at)
        command = Record("Command", call.sites.get("resume", call.at), fields)
        if "resume" in fields:
            note_resume(vm, command.at, fields["resume"], is_alone=len(fields) == 1)
        return command


TABLE["langgraph.types.Command"] = _Command()


def _spelled_out(vm: Interpreter, goto: Value, at: Site) -> Value:
    """A choice of the names that its type allows, unless a test that is not followed limits it."""
    if type(goto) is not Unknown or not (names := vm.paths.known.among(goto)):
        return goto
    tests = tests_before(vm.happen(None), vm.branch_place(at))
    related = (each for each in tests if not goto.influences.isdisjoint(each.cause.influences))
    return join(names, goto) if all(each.test.subject == goto.symbol for each in related) else goto


def may_make_a_command(function: Value, depth: int = 2) -> bool:
    """It names the class, under any alias, or calls a function of its module that does."""
    closure = closure_of(function)
    if closure is None:
        return False
    named = [closure.home.enclosing.find(name) for name in closure.node.usage.read]
    if "Command" in closure.node.usage.read or any(isinstance(each, _Command) for each in named):
        return True
    return depth > 0 and any(may_make_a_command(each, depth - 1) for each in named)


@TABLE.handles("langgraph.types.Send", "langgraph.constants.Send")
def _send(vm: Interpreter, call: Call, node: Value, arg: Value = None, **options: Value) -> Value:
    vm.carried_over += 1  # A second round shows that a loop sends more than one.
    return Record("Send", call.at, {"node": node, "arg": arg})
