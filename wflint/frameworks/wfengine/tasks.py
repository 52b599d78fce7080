"""Models of tasks, of the runner's methods for them and of the orchestrators."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from wfengine import shape
from wflint.evaluate import operators
from wflint.evaluate.arguments import Call, Parameter, bind
from wflint.evaluate.interpreter import Interpreter, Model, swallowed_by
from wflint.evaluate.native import Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import MISSING, Gap, Unknown, Value, first_gap
from wflint.facts.tasks import Sequel
from wflint.frameworks.wfengine.approvals import Overridden, Repeated, note_policy
from wflint.frameworks.wfengine.model import EngineClass
from wflint.frameworks.wfengine.task_results import ENDINGS, Result
from wflint.source import syntax
from wflint.source.file import Site

TABLE = Table(
    {
        "wfengine.UNEXPECTED_SUSPENDED": shape.UNEXPECTED_SUSPENDED,
        "wfengine.UNEXPECTED_NEEDS_REVIEW": shape.UNEXPECTED_NEEDS_REVIEW,
        **{
            f"wfengine.TaskStatus.{status.upper()}": status
            for status in (*ENDINGS, *shape.NESTED_PAUSE_CODES)
        },
    }
)
_PARAMETERS = tuple(
    Parameter(name, "either", name == "prompt")
    for name in ("prompt", "model", "tools", "output", "approval", "review", "read_only")
)
_DEFAULTS = {"approval": "deny", "review": None}
# A result is acted on soon after it is given, and looking further back would be quadratic.
_RECENT_EVENTS = 32


class Task(Model):
    __slots__ = ("arguments", "sites")

    def __init__(self, arguments: Mapping[str, Value], sites: Mapping[str, Site]) -> None:
        self.arguments = arguments
        self.sites = sites

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        known = {**_DEFAULTS, **self.arguments}
        return known[name] if name in known else super().attribute(vm, name, at)

    def replaced(self, vm: Interpreter, changes: Call) -> "Task":
        sites = {name: changes.sites.get(name, changes.at) for name in changes.named}
        vm.events.append(Overridden(vm.branch_place(changes.at), self.arguments))
        return _task(vm, changes.at, {**self.arguments, **changes.named}, {**self.sites, **sites})

    def pauses(self, vm: Interpreter) -> dict[str, Site]:
        """Each pause that it is known to be able to make, and the argument that allows it."""
        policy = [
            vm.paths.known.refine(self.arguments.get(name, each))
            for name, each in _DEFAULTS.items()
        ]
        for option in policy:
            if isinstance(option, Unknown):
                vm.demand(option)
        reviews = shape.pauses_of("deny", policy[1])
        return {
            pause: self.sites["review" if pause in reviews else "approval"]
            for pause in shape.pauses_of(*policy)
        }


class TaskRun(NamedTuple):
    place: Place
    pauses: Mapping[str, Site]
    result: Result
    orchestrator: str | None = None
    has_id: bool = False
    """The orchestrator carries on from a pause when it is called again."""


class TaskChosen(NamedTuple):
    """Marks a function as worth replaying."""

    place: Place


class PauseMapped(NamedTuple):
    place: Place
    pauses: Mapping[str, Site]
    result: Result


class ResultActedOn(NamedTuple):
    place: Place
    sequel: Sequel
    source: TaskRun | PauseMapped
    unchecked: Sequence[str]


def _new_task(vm: Interpreter, call: Call) -> Value:
    bound = bind(_PARAMETERS, call)
    if bound is None:
        return vm.unknown(call.whole, "has arguments that do not fit")
    sites = {name: bound.sites.get(name, call.at) for name in bound.values}
    return _task(vm, call.at, bound.values, sites)


def _task(
    vm: Interpreter, at: Site, arguments: Mapping[str, Value], sites: Mapping[str, Site]
) -> Task:
    note_policy(vm, at, "the task", arguments, sites)
    return Task(arguments, sites)


TABLE["wfengine.Task"] = EngineClass("wfengine.Task", _new_task)


def _run_task(vm: Interpreter, call: Call, method: Unknown) -> Value:
    task = call.named.get("task", call.values[0])
    _demand(vm, [task])
    return _start(vm, call, task.pauses(vm)) if isinstance(task, Task) else MISSING


def _resume_task(vm: Interpreter, call: Call, method: Unknown) -> Value:
    # The token may have come by any way, such as `checkpoints()`.
    for source in _recent(vm):
        source.result.settle(vm)
    return MISSING


def _release(vm: Interpreter, call: Call, method: Unknown) -> Value:
    for source in _recent(vm):
        if call.values[0] is source.result.fields["session_id"] and not _expects_refusal(vm):
            _note_if_unchecked(vm, call, "release", source)
    return MISSING


# A runner mostly comes from a caller or from `ctx.deps`, so its methods go by their arguments.
TABLE.update(dict.fromkeys(("*.run_task", "*.run_task_sync"), _run_task))
TABLE.update(dict.fromkeys(("*.resume_task", "*.resume_task_sync"), _resume_task))
TABLE["*.release"] = _release


def _orchestrator(name: str) -> Native:
    def handle(
        vm: Interpreter,
        call: Call,
        runner: Value,
        task: Value = None,
        tasks: Value = (),
        **options: Value,
    ) -> Value:
        given = tasks if task is None else task
        workers = vm.iterate(given, call.at) if name == "team" else [given]
        # A comprehension over unknown items leaves a gap, which holds what it made.
        workers = [*workers, *(held for each in workers for held in _made_in_loop(each))]
        _demand(vm, workers)
        pauses = {
            pause: site
            for worker in workers
            if isinstance(worker, Task)
            for pause, site in worker.pauses(vm).items()
        }
        place = vm.place(call.at)
        if isinstance(task, Task) and _may_repeat(vm, call, name):
            vm.events.append(Repeated(place, name, task.arguments))
        if isinstance(verifier := options.get("verifier"), Task):
            vm.events.append(Overridden(place, verifier.arguments))
        vm.call_unknown(None, call)
        return _start(vm, call, pauses, name)

    return Native(f"wfengine.{name}", handle)


def _may_repeat(vm: Interpreter, call: Call, orchestrator: str) -> bool:
    if orchestrator == "cascade":
        models = call.named.get("models")
        items = [models] if isinstance(models, str) else vm.iterate(models, call.at)
        return len(items) > 1 or first_gap(items) is not None
    return orchestrator == "teacher" or call.named.get("rounds") != 1


for _name in ("cascade", "verify", "teacher", "team"):
    TABLE[f"wfengine.{_name}"] = _orchestrator(_name)


@TABLE.handles("wfengine.is_durable_pause")
def _is_durable_pause(vm: Interpreter, call: Call, status: Value) -> Value:
    return operators.contains(vm, tuple(shape.NESTED_PAUSE_CODES), status, call.whole)


@TABLE.handles("wfengine.map_nested_suspend")
def _map_nested_suspend(vm: Interpreter, call: Call, result: Value) -> Value:
    source = next((each for each in _recent(vm) if each.result is result), None)
    if source is None or not isinstance(result, Result):
        return vm.call_unknown(None, call)
    if result.is_mapped:
        return result
    before = result.pauses
    result.settle(vm)  # From here on, the mapped result answers for them.
    carried = [pause for pause in before if pause not in result.pauses]
    mapped = Result(vm, call.whole, carried, is_mapped=True)
    vm.events.append(PauseMapped(source.place, source.pauses, mapped))
    return mapped


def _start(
    vm: Interpreter, call: Call, pauses: Mapping[str, Site], orchestrator: str | None = None
) -> Result:
    for source in _recent(vm):
        # A task that would run after a success too is only the next job.
        if source.result.pauses and not source.result.may_be_completed(vm):
            _note_if_unchecked(vm, call, "run", source)
    vm.risks += 1
    vm.carried_over += bool(pauses)
    result = Result(vm, call.whole, list(pauses), is_mapped=orchestrator is not None)
    has_id = call.named.get("id", call.more_named) is not None
    vm.events.append(TaskRun(vm.place(call.at), pauses, result, orchestrator, has_id))
    return result


def _note_if_unchecked(
    vm: Interpreter, call: Call, sequel: Sequel, source: TaskRun | PauseMapped
) -> None:
    if pauses := source.result.unchecked_pauses(vm):
        vm.events.append(ResultActedOn(vm.place(call.at), sequel, source, pauses))


def _recent(vm: Interpreter) -> list[TaskRun | PauseMapped]:
    events = vm.events[-_RECENT_EVENTS:]
    return [each for each in events if isinstance(each, TaskRun | PauseMapped)]


def _made_in_loop(value: Value) -> Sequence[Value]:
    return value.holds if isinstance(value, Gap) and not value.is_conditional else ()


def _demand(vm: Interpreter, tasks: Iterable[Value]) -> None:
    """A task that is chosen by a condition is known in the replays."""
    for task in tasks:
        if isinstance(task, Unknown) and any(isinstance(each, Task) for each in task.holds):
            vm.demand(task)
            vm.events.append(TaskChosen(vm.place(task.at)))


def _expects_refusal(vm: Interpreter) -> bool:
    """The engine refuses to release a pinned session, and catching that is a check too."""
    return any(
        swallowed_by(manager) or (isinstance(node, syntax.Try) and node.handlers)
        for node, _, manager, depth, _ in vm.enclosures
        if depth == len(vm.stack.frames)
    )
