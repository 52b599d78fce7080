"""Runs of agents whose caller does not see the pause that they return."""

from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.agents import AgentRun
from wflint.facts.pauses import InnerRun
from wflint.findings import Location, Related
from wflint.rules import Fault
from wflint.rules.queries.pausing import order_of


def unseen_pauses_of_agents(facts: Facts) -> Iterator[Fault]:
    """One for each agent. What a tool does with a pause is another rule's concern."""
    in_tools = {each.where.at for each in facts.of(InnerRun)}
    runs = [each for each in facts.of(AgentRun) if not each.situation.entry.is_test]
    handled = {
        (each.framework, each.agent) for each in runs if each.is_resume or each.sight == "looked at"
    }
    blamed: set[Location | None] = set()
    for run in sorted(runs, key=lambda each: (not each.expected_at, order_of(each.where))):
        if run.sight != "ignored" or run.agent in blamed or run.where.at in in_tools:
            continue
        is_handled = not handled.isdisjoint([(run.framework, run.agent), (run.framework, None)])
        if fault := _fault(run, is_handled=is_handled):
            blamed.add(run.agent)
            yield fault._replace(help=run.advice)


def _fault(run: AgentRun, *, is_handled: bool) -> Fault | None:
    if run.pause is None:
        return None
    entry, pause = run.situation.entry, run.pause.calls[-1:]
    if run.expected_at:
        return Fault(
            "this waits for a pause as an exception, but a run returns its pause",
            run.where._replace(at=run.expected_at),
            "is never reached by a pause",
            (Related(run.where.at, "runs the agent"), *pause),
        )
    if run.is_stream and entry.is_request and not run.is_resume:
        message = "this handler streams the reply and never looks for a pause, so it shows none"
        return Fault(message, run.where, "can pause", pause, is_guess=not run.is_sure)
    if is_handled or (entry.is_script and not run.where.callers):
        return None
    return Fault(
        "this run can pause, but nothing in the project seems to look for the pause or resume it",
        run.where,
        "takes a paused run for a finished one",
        pause,
        is_guess=True,
    )
