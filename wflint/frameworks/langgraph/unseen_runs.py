"""Whether code that is not followed may have started the run that a call resumes."""

from pathlib import Path

from wflint.effects.table import MAKES_AN_ID
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Instance
from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import Closure
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.modules import body_of
from wflint.evaluate.reachable import influences_on, reached_from
from wflint.evaluate.sources import NO_SOURCES
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.concurrency import Spawned, Together
from wflint.frameworks.langgraph.model import METHODS, Runnable
from wflint.frameworks.langgraph.savers import is_a_call_on
from wflint.source import syntax


def is_thread_shown(thread: Value, earlier: list[object], saver: Value) -> bool:
    sources = thread.sources if isinstance(thread, Unknown) else None
    calls = [each for each in earlier if isinstance(each, OutsideCall)] if sources else []
    # Checkpoints may have been copied to it, or a server may have run it.
    far = (e.call.values for e in calls if is_a_call_on(saver, e) or is_a_request(e))
    if any(sources and sources & influences_on(*reached_from(values)) for values in far):
        return True
    configs = (
        value
        for each in calls
        if each.effect.kind != "log"
        for value in each.call.values
        if isinstance(value, Instance)
        or (isinstance(value, Dict) and "configurable" in value.slots)
    )
    return any(sources and sources & influences_on(*value.slots.values()) for value in configs)


def is_a_request(happening: object) -> bool:
    return isinstance(happening, OutsideCall) and happening.effect.kind == "request"


def may_be_run_by_any(
    vm: Interpreter, workflow: Runnable | None, thread: Value, earlier: list[object]
) -> bool:
    """Whether an outside call could reach it, or was given a function that runs a workflow."""
    calls = (each for each in reversed(earlier) if isinstance(each, OutsideCall))
    sources = thread.sources if isinstance(thread, Unknown) else NO_SOURCES
    for call in (each for each in calls if each.effect.kind != "log"):
        if call.effect.does == MAKES_AN_ID and call.result.sources & sources:
            return False  # What came before cannot have known the thread.
        functions = filter(None, map(closure_of, call.call.values))
        if any(_runs_a_workflow(vm, each) for each in functions):
            return True
        # Most calls that only mention a workflow, as to draw it, are of a framework's own.
        is_a_stranger = not vm.names.covers(call.name) and not call.name.startswith("IPython.")
        if is_a_stranger and any(each is workflow for each in call.result.holds):
            return True
    return False


def _runs_a_workflow(vm: Interpreter, function: Closure) -> bool:
    if function.node.name != "<lambda>":
        return function.reaches(vm)
    reaching = vm.program.reaching(str(function.node.at.file.path))
    return any(name in reaching or name in METHODS for name in function.node.usage.read)


def in_the_background(vm: Interpreter) -> set[int]:
    """The ids of the events of tasks and threads, which need not come in their order in source."""
    members = [each.member for each in vm.noted(Spawned)]
    members += (member for each in vm.noted(Together) for member in each.members)
    return {id(event) for member in members for event in member.events}


def imported_files(vm: Interpreter) -> frozenset[Path]:
    """The project's modules that the evaluated file imports at its top, however indirectly."""
    found = [str(vm.entry_site.file.path)]
    for path in found:
        parts = body_of(vm, path) if path.endswith(".py") else ()
        for node in (each for each in parts if isinstance(each, syntax.Import)):
            module = vm.program.resolve(path, node.module)
            inner = module and node.name and vm.program.submodule(module, node.name)
            found += [each for each in (module, inner) if each and each not in found]
    return frozenset(map(Path, found))
