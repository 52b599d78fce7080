"""What happened in an evaluation."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Class
from wflint.evaluate.functions import DEFINED_CLASS, awaited, definitions
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.modules import module_at
from wflint.evaluate.paths import Circumstances
from wflint.evaluate.places import Place
from wflint.evaluate.values import Value
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.actions import Asking
from wflint.facts.pauses import InnerRun
from wflint.facts.runs import Arm, Overlap, Run, ThreadReadBack
from wflint.facts.values import open_parts
from wflint.facts.workflows import HostedFunction, PlainFunction, StoreAssigned, ToolDefined
from wflint.frameworks import describing
from wflint.frameworks.actions import askings, lost_changes
from wflint.frameworks.concurrency import Together
from wflint.frameworks.langgraph.agents import BeforeTools
from wflint.frameworks.langgraph.checkpoints import is_deleted, pending_writes_read
from wflint.frameworks.langgraph.commands import Resumed, Stranded
from wflint.frameworks.langgraph.conversations import TurnTaken, turns_and_answers
from wflint.frameworks.langgraph.expectations import Awaited, expectation_around
from wflint.frameworks.langgraph.graphs import Added
from wflint.frameworks.langgraph.model import FRAMEWORK, GivenAStore, Hosted, Made
from wflint.frameworks.langgraph.nodes import pauses_of
from wflint.frameworks.langgraph.receptions import reception_of
from wflint.frameworks.langgraph.releases import implied_versions
from wflint.frameworks.langgraph.remarks import routes_by_remarks
from wflint.frameworks.langgraph.remote import RanOnAServer
from wflint.frameworks.langgraph.runs import Invoked
from wflint.frameworks.langgraph.savers import as_it_ended
from wflint.frameworks.langgraph.serving import handed_over, served
from wflint.frameworks.langgraph.threads import ReadBack, is_let_out
from wflint.frameworks.langgraph.tool_retry import retried_pauses
from wflint.frameworks.langgraph.tools import Wrapped
from wflint.frameworks.langgraph.unknowns import unknowns
from wflint.frameworks.langgraph.unseen_runs import imported_files, in_the_background
from wflint.frameworks.langgraph.workflows import workflow_of
from wflint.frameworks.pausing import Pause, trials, try_function
from wflint.frameworks.prompts import prompts_together
from wflint.frameworks.swallowing import catches, recovered

_PAUSE_CLASSES = ("GraphInterrupt", "GraphBubbleUp", "Exception", "BaseException")
_SHOW_A_PAUSE = ("__interrupt__", "interrupts")


def facts(vm: Interpreter) -> Iterator[Fact]:
    yield from served(vm)
    yield from implied_versions(vm)
    yield from _workflows(vm)
    yield from handed_over(vm)
    yield from routes_by_remarks(vm)
    yield from unknowns(vm)
    yield from retried_pauses(vm)
    yield from _runs(vm)
    yield from pending_writes_read(vm)
    yield from _overlaps(vm)
    asked = list(_with_what_they_guard(vm, askings(vm, FRAMEWORK)))
    yield from asked
    yield from _plain_functions(vm, asked)
    yield from prompts_together(vm)
    yield from lost_changes(vm, FRAMEWORK)
    yield from catches(vm, FRAMEWORK, *_PAUSE_CLASSES)
    for place, runnable, recovery in vm.noted(Wrapped):
        for pause in runnable.pauses(vm)[:1] if vm.is_own(place) else ():
            yield from recovered(vm, place, recovery, pause, *_PAUSE_CLASSES)
    for event in vm.events:
        if isinstance(event, Awaited | Resumed | Stranded | TurnTaken) and vm.is_own(event.place):
            yield event.fact
    for ran in vm.noted(RanOnAServer):
        if ran.misplaced and vm.is_own(ran.place):
            yield ran.misplaced
    yield from (ThreadReadBack(where(vm, each.place)) for each in vm.noted(ReadBack)[:1])
    for place, given in vm.noted(GivenAStore):
        yield StoreAssigned(where(vm, place), given.reference if given else None)
    for place, _, name in vm.noted(Hosted):
        if isinstance(name, str):
            yield ToolDefined(where(vm, place._replace(callers=())), name)
    for trial in trials(vm):
        for function in trial.functions:
            if function.name in vm.program.reaching(str(function.at.file.path)):
                yield HostedFunction(where(vm, Place(function.at, (), Circumstances())))


def _workflows(vm: Interpreter) -> Iterator[Fact]:
    """This comes first, since what a function does is noted only when it is tried."""
    for event in vm.events:  # Trying one function may note more.
        if not isinstance(event, Made | Added | Hosted) or not vm.is_own(event.place):
            continue
        if isinstance(event, Made):
            yield workflow_of(vm, event.runnable)
        elif isinstance(event, Added):
            pauses_of(vm, event.action, event.place.at)
        elif event.tool_name is None or _may_reach(vm, event.function):
            try_function(vm, event.function, event.place.at)


def _with_what_they_guard(vm: Interpreter, asked: Iterable[Asking]) -> Iterator[Asking]:
    """A hook that reads the model's calls of tools, and that returns no update, lets them run."""
    guards = {
        function.node.at.location()
        for place, hook in vm.noted(BeforeTools)
        if (function := closure_of(hook))
        and awaited(try_function(vm, hook, place.at).returned) is None
    }
    for asking in asked:
        shows_the_calls = any("tool_calls" in each.steps for each in open_parts(asking.question))
        is_about_them = shows_the_calls or "tool_calls" in asking.found_true
        is_a_guard = is_about_them and asking.situation.entry.at in guards
        yield asking._replace(guarded="the model's call of a tool") if is_a_guard else asking


def _plain_functions(vm: Interpreter, asked: Iterable[Asking]) -> Iterator[PlainFunction]:
    path = vm.entry_site.file.path
    module = module_at(vm, str(path)).scope
    entries = {each.situation.entry for each in asked}
    roots = {each.at for each in entries if each.kind == "function" and not each.decorators}
    for function in definitions(vm, module) if module and roots else ():
        node, owner = function.node, function.home.slots.get(DEFINED_CLASS)
        is_inherited = isinstance(owner, Class) and len(owner.ancestors) > 1
        is_called_unnamed = function.home.function or is_inherited or node.name.startswith("__")
        if node.at.location() in roots and not is_called_unnamed:
            users = {(Path(file), name) for file, name in vm.program.users(node.name)}
            defined = where(vm, Place(node.at, (), Circumstances()))
            yield PlainFunction(defined, node.name, frozenset(users - {(path, node.name)}))


def _may_reach(vm: Interpreter, function: Value) -> bool:
    """An inner function may be a decorator's, around one that does."""
    own = closure_of(function)
    return own is not None and (own.home.function is not None or own.reaches(vm))


def _runs(vm: Interpreter) -> Iterator[Fact]:
    invoked = [each for each in vm.noted(Invoked) if vm.is_own(each.place)]
    runs = [
        each.fact._replace(
            result=describing.uses(each.result),
            is_thread_deleted=is_deleted(
                vm, each.config.entries.get("thread_id"), each.fact.situation
            ),
            responses=tuple(each.responses),
            is_thread_let_out=is_let_out(vm, each.config.entries.get("thread_id")),
            store=as_it_ended(each.fact.store, each.runnable and each.runnable.checkpointer),
        )
        for each in invoked
    ]
    runs = list(_with_their_surroundings(vm, invoked, runs))
    expected = [expectation_around(vm, each.enclosures) for each in invoked]
    all_expected = set(filter(None, expected))
    yield from turns_and_answers(runs)
    for each, run, expectation in zip(invoked, runs, expected, strict=True):
        yield run._replace(reception=reception_of(vm, each, run, expectation, all_expected))
        is_inner = run.situation.entry.kind == "hosted" and run.takes_input and each.has_own_thread
        if is_inner and each.runnable and (pause := each.runnable.first_pause(vm)):
            beside = (
                other.fact for other in invoked if other.fact.situation.entry == run.situation.entry
            )
            is_looked_at = any(other.verb == "read" or other.answers for other in beside) or any(
                step in _SHOW_A_PAUSE for use in run.result for step in (use.steps or use.constants)
            )
            yield InnerRun(run.where, FRAMEWORK, pause.as_witness(), is_looked_at)


def _with_their_surroundings(
    vm: Interpreter, invoked: Sequence[Invoked], runs: Sequence[Run]
) -> Iterator[Run]:
    background = in_the_background(vm) if len(runs) > 1 else set()
    for position, (event, run) in enumerate(zip(invoked, runs, strict=True)):
        entry, made = run.situation.entry, run.store.origin and run.store.origin.made
        later = runs[position + 1 :] if id(event) in background else ()
        if any(
            each.situation.entry == entry and each.takes_input and not each.answers
            for each in later
        ):
            yield run._replace(may_follow_an_unseen_run=True)
        elif entry.is_script and made and made.entry != entry and run.answers and not run.earlier:
            yield run._replace(imported_files=imported_files(vm))
        else:
            yield run


def _overlaps(vm: Interpreter) -> Iterator[Fact]:
    for together in vm.noted(Together):
        depth, arms = len(together.place.callers), []
        for member in together.members if vm.is_own(together.place) else ():
            runs = tuple(each.fact.number for each in member.events if isinstance(each, Invoked))
            own = (
                each.as_witness(depth)
                for each in member.events
                if isinstance(each, Pause) and each.framework == FRAMEWORK and not each.inner
            )
            arms.append(Arm(runs, next(own, None)))
        if any(arm.runs or arm.pause for arm in arms):
            yield Overlap(where(vm, together.place), FRAMEWORK, tuple(arms))
