"""Whether a run can pause, and what the project does about it."""

from collections.abc import Hashable, Iterable, Iterator

from wflint.facts import Facts, Where
from wflint.facts.actions import Asking
from wflint.facts.runs import Resume, Run
from wflint.facts.values import Constant, Mapping, Record, is_none, options
from wflint.facts.workflows import END, START, Workflow
from wflint.findings import Location, Related
from wflint.rules.queries.runs import outermost_runs
from wflint.rules.queries.serving import is_handed_over
from wflint.rules.queries.state import parts_of
from wflint.rules.queries.workflows import places_of, schedule_of, with_inner


def own_runs(facts: Facts) -> list[Run]:
    """The outermost ones outside tests. A helper counts as its callers use it, if any are seen."""
    runs = [run for run in facts.derived(outermost_runs) if not run.situation.entry.is_test]
    called = {run.where.at for run in runs if _is_started_by_a_host_or_script(run)}
    return [
        run for run in runs if _is_started_by_a_host_or_script(run) or run.where.at not in called
    ]


def _is_started_by_a_host_or_script(run: Run) -> bool:
    return bool(run.situation.entry.host) or run.situation.entry.is_script


def runs_that_may_be_of(facts: Facts, workflow: Workflow) -> list[Run]:
    runs, places = facts.derived(own_runs), places_of(facts, workflow)
    return [run for run in runs if not run.workflow or run.workflow.at in places]


def goes_on(run: Run) -> bool:
    """Whether it may go on with a waiting run, rather than give a new input."""
    return any(
        is_none(each) or (isinstance(each, Record) and each.kind == "Command")
        for each in options(run.input if run.takes_input else None)
    )


def may_start(run: Run) -> bool:
    """Whether its input may be anything but an answer or `None`."""
    given = options(run.input)
    return not given or not all(
        is_none(each) or (isinstance(each, Record) and each.fields.get("resume")) for each in given
    )


def is_answered(facts: Facts, workflow: Workflow) -> bool:
    """Whether an answer may ever be sent to a run that the project itself has started.

    A platform that serves the workflow too has threads of its own.
    """
    if is_handed_over(facts, workflow):
        return True
    if any(run.answers for run in runs_that_may_be_of(facts, workflow)):
        return True
    sent = {each.at for run in facts.of(Run) for each in run.commands}
    own = (each for each in facts.of(Resume) if each.framework == workflow.framework)
    return any(each.where.at not in sent and not each.situation.entry.is_test for each in own)


def has_breakpoints(facts: Facts, workflow: Workflow) -> bool:
    return any(each.breakpoints.may_stop for each in with_inner(facts, workflow)) or any(
        run.breakpoints.may_stop for run in runs_that_may_be_of(facts, workflow)
    )


def stops(workflow: Workflow) -> tuple[str, ...]:
    """The nodes that it is known to have a breakpoint at."""
    return *workflow.breakpoints.before, *workflow.breakpoints.after


def is_pausing(workflow: Workflow | None) -> bool:
    return workflow is not None and bool(workflow.pause or stops(workflow))


def ask_alike(one: Workflow | None, other: Workflow) -> bool:
    """Both pause in the same place, as when one builder is compiled twice."""
    return bool(one and one.pause and other.pause and one.pause.at == other.pause.at)


def askings_of(facts: Facts, at: Location) -> Iterator[Asking]:
    return (each for each in facts.of(Asking) if each.where.at == at)


def always_pauses(facts: Facts, workflow: Workflow) -> bool:
    """Whether every new run comes to a pause, whatever its input."""
    return certain_pauses(facts, workflow) > 0


def certain_pauses(facts: Facts, workflow: Workflow) -> int:
    """How many times every run pauses, at least."""
    if workflow.kind != "graph":
        return 0
    certain = schedule_of(facts, workflow).reachable([START], by_fixed_edges=True)
    nodes = (each for each in workflow.nodes if each.name in certain and each.kind == "function")
    firsts = (each for node in nodes if node.pause for each in askings_of(facts, node.pause.at))
    functions = {each.situation.entry for each in firsts if each.situation.entry.kind == "hosted"}
    askings = [each for each in facts.of(Asking) if each.situation.entry in functions]
    doubtful = {each.where.at for each in askings if each.conditions or each.situation.branches}
    sure = {each.where.at for each in askings} - doubtful
    return len(sure) + len(certain.intersection(stops(workflow)))


def can_pause(facts: Facts, run: Run, workflow: Workflow) -> bool:
    """A resume can only if a second pause may follow the first."""
    if not is_pausing(workflow):
        return False
    is_a_resume = all(is_none(each) or isinstance(each, Record) for each in options(run.input))
    if not is_a_resume or not goes_on(run):
        return True
    if workflow.kind != "graph":
        return run.situation.entry.is_request
    schedule = schedule_of(facts, workflow)
    pausing = {*stops(workflow), *(node.name for node in workflow.nodes if node.pause)}
    later = schedule.reachable(each for name in pausing for each in schedule.following(name))
    return not pausing.isdisjoint(later)


def may_be_switched_off(facts: Facts, run: Run, workflow: Workflow) -> bool:
    """Each pause hangs on a setting that this run fixes, or on a list with nothing in it."""
    parts = with_inner(facts, workflow)
    if any(each.gates or stops(each) for each in parts):
        return False
    contexts = (
        e.fields if isinstance(e, Record) else e for e in options(run.options.get("context"))
    )
    settings = (each for each in (run.config, *contexts) if isinstance(each, Mapping))
    entries = (entry for each in settings for entry in each.entries)
    fixed = {key: value.value for key, value in entries if isinstance(value, Constant)}
    pauses = {one.pause.at for each in parts for one in (each, *parts_of(each)) if one.pause}
    askings = (each for at in pauses for each in askings_of(facts, at))
    hosted = [each for each in askings if each.situation.entry.kind == "hosted"]
    # Each agent may have its own instance of one middleware.
    own = [each for each in hosted if each.where.callers[:1] == (workflow.where.at,)]
    judged = own if {each.where.at for each in own} == pauses else hosted
    return bool(judged) and all(e.needs_an_entry or _may_be_set_off(e, fixed) for e in judged)


def _may_be_set_off(asking: Asking, settings: dict[Hashable, object]) -> bool:
    """A setting that is true does not keep a run from a pause which needs it to be."""
    keys = asking.switches & settings.keys()
    return any(not (settings[key] is True and key in asking.found_true) for key in keys)


def only_ends_a_turn(facts: Facts, graph: Workflow) -> bool:
    """Nothing reads an answer and nothing is left to do, so the run may as well stay paused."""
    nodes = [each for each in graph.nodes if each.pause]
    askings = (e for node in nodes if node.pause for e in askings_of(facts, node.pause.at))
    if graph.kind != "graph" or not (nodes and graph.is_complete) or graph.breakpoints.may_stop:
        return False
    following = {name for each in nodes for name in schedule_of(facts, graph).following(each.name)}
    return following <= {END} and not any(
        each.is_inner or each.uses or each.kept_uses or each.after for each in askings
    )


def pause_of(workflow: Workflow) -> tuple[Related, ...]:
    if workflow.pause:
        return workflow.pause.calls[-1:]
    return (Related(workflow.where.at, "stops at a breakpoint"),)


def first(runs: Iterable[Run]) -> Run | None:
    """In the order of the source, with one that starts a conversation before one that goes on."""
    return min(runs, key=lambda run: (goes_on(run), order_of(run.where)), default=None)


def order_of(where: Where) -> tuple[object, ...]:
    return where.at, where.callers, where.condition is not None
