"""What a hover says of a LangGraph node, pause, run or resume. It reads only facts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from wflint.facts import Facts
from wflint.facts.actions import Asking
from wflint.facts.pauses import Witness
from wflint.facts.runs import Resume, Run
from wflint.facts.serving import Served
from wflint.facts.values import (
    Constant,
    Data,
    Entry,
    OneOf,
    Open,
    Origin,
    Record,
    Text,
    influences,
    options,
)
from wflint.facts.workflows import Node, Store, Tool, Workflow
from wflint.findings import Location
from wflint.rules.queries import pausing
from wflint.rules.queries.workflows import runs_calls_together, schedule_of, workflow_of
from wflint.server.markup import Markup

_FRAMEWORK = "langgraph"
_MAX_LISTED = 6
_MAX_SUBJECTS = 4
_LIFETIMES = {
    "process": "in memory until the process ends",
    "request": "in memory, and is made anew for each request",
    "unknown": "in memory",
}


class Subject(NamedTuple):
    """Something that can be hovered on."""

    at: Location
    describe: Callable[[], Iterable[str]]
    """Gives a heading, and then the items of a list."""
    name: str | None = None
    """Set if it is a node, which a string in the call at `at` names."""


class GraphHover:
    def __init__(self, facts: Facts, markup: Markup) -> None:
        self._facts = facts
        self._markup = markup
        self._workflows = [each for each in facts.of(Workflow) if each.framework == _FRAMEWORK]
        self._workflows.sort(key=lambda each: each.is_in_a_test)
        self._runs = [each for each in facts.of(Run) if each.framework == _FRAMEWORK]
        self._askings = [each for each in facts.of(Asking) if each.framework == _FRAMEWORK]

    def subjects(self) -> Iterator[Subject]:
        for graph in self._workflows:
            for node in graph.nodes if graph.kind == "graph" else ():
                describe = partial(self._node, graph, node)
                places = filter(None, (node.where.at, node.defined_at))
                yield from (Subject(at, describe) for at in places)
                for at in (node.where.at, *(edge.where.at for edge in graph.edges)):
                    yield Subject(at, describe, node.name)
            for gate in graph.gates:
                yield Subject(gate.where.at, partial(self._gates, graph))
        for at in {each.where.at for each in self._askings if not each.is_inner}:
            yield Subject(at, partial(self._pause, at))
        for at in {each.where.at for each in self._runs}:
            yield Subject(at, partial(self._run, [run for run in self._runs if run.where.at == at]))
        for at in {
            each.where.at for each in self._facts.of(Resume) if each.framework == _FRAMEWORK
        }:
            yield Subject(at, partial(self._resume, at))

    def text(self, subjects: Iterable[Subject]) -> str:
        """A function that several graphs use has a block for each."""
        described = dict.fromkeys(tuple(dict.fromkeys(each.describe())) for each in subjects)
        blocks = [
            "\n".join([f"{heading}\n", *(f"- {item}" for item in items)]).rstrip()
            for heading, *items in described
        ]
        if len(blocks) > _MAX_SUBJECTS:
            blocks[_MAX_SUBJECTS:] = [f"And in {len(blocks) - _MAX_SUBJECTS} more graphs."]
        return "\n\n".join(blocks)

    def _node(self, graph: Workflow, node: Node) -> Iterator[str]:
        yield f"Node {self._code(node.name)} of {self._named(graph)}"
        if node.pause:
            yield f"It pauses at {self._place(node.pause.at)}."
            yield from self._replay(graph, node)
        for side, names in zip(("before", "after"), graph.breakpoints[:2], strict=True):
            if node.name in names or "*" in names:
                yield f"A breakpoint stops the run {side} it. A resume repeats nothing."
        yield self._step(graph, node)
        yield from self._storage(graph)

    def _gates(self, agent: Workflow) -> Iterator[str]:
        yield f"Approvals of {self._named(agent)}"
        yield f"It pauses before it calls {self._names(each.tool for each in agent.gates)}."
        yield "No tool of that turn has run by then, so a resume repeats none."
        yield from self._storage(agent)

    def _pause(self, at: Location) -> Iterator[str]:
        askings = [each for each in self._askings if each.where.at == at]
        hosts = [
            (graph, part)
            for graph in self._workflows
            for part in _parts(graph)
            if part.pause and any(each.where.at == at for each in self._askings_in(part))
        ]
        if not hosts:
            yield "Pause"
            yield "A resume runs the node, tool or task that pauses again from its first line."
            yield from self._repeated(askings)
            holders = [each for each in self._workflows if each.pause and each.pause.at == at]
            yield from (item for each in holders[:1] for item in self._storage(each))
            yield from [] if holders else ["No graph was found that runs it."]
            return
        graph, part = hosts[0]
        kind = "node" if isinstance(part, Node) else "tool"
        yield f"Pause in {kind} {self._code(part.name or '?')} of {self._named(graph)}"
        yield from self._replay(graph, part, at)
        if isinstance(part, Node) and graph.kind == "graph":
            yield self._step(graph, part)
        yield from self._storage(graph)
        if others := {each.name or "?" for _, each in hosts} - {part.name}:
            yield f"It is also reached from {self._names(sorted(others))}."

    def _askings_in(self, part: Node | Tool) -> list[Asking]:
        """A part's fact has only its first pause. The others are reached by the same first call."""
        parts = part.tools if isinstance(part, Node) and part.tools else (part,)
        firsts = {_way(each.pause) for each in parts if each.pause}
        roots = {
            each.where.callers[:1] for each in self._askings if _way(each.witness)[1:] in firsts
        }
        return [each for each in self._askings if each.where.callers[:1] in roots]

    def _replay(
        self, graph: Workflow, part: Node | Tool, pause: Location | None = None
    ) -> Iterator[str]:
        if isinstance(part, Node) and part.kind == "workflow":
            yield f"A resume goes on inside {self._code(part.name)}, at the node that paused."
            return
        if isinstance(part, Node) and runs_calls_together(graph, part):
            yield "A resume runs every tool call of the turn again, each from its first line."
        else:
            yield f"A resume runs {self._code(part.name or '?')} again from its first line."
        askings = self._askings_in(part)
        yield from self._repeated([each for each in askings if pause in (None, each.where.at)])

    def _repeated(self, askings: Sequence[Asking]) -> Iterator[str]:
        calls = [
            f"{self._code(action.names_on_the_way[-1])} at {self._place(action.where.at)}"
            for asking in askings
            for action in asking.before
            if action.effect.changes_something or action.effect.kind in ("model", "fetch")
        ]
        if calls:
            yield f"That repeats {_listing(calls)}."
        elif askings:
            yield "No write or model call was seen before the pause."

    def _step(self, graph: Workflow, node: Node) -> str:
        steps = [each.names for each in schedule_of(self._facts, graph).steps]
        steps = [each for each in steps if node.name in each]
        others = [self._code(name) for each in steps for name in each if name != node.name]
        if any(each[node.name] > 1 for each in steps):
            others.append("other Sends to itself")
        if others:
            return f"It can share its step with {_listing(others)}."
        is_sure = steps and graph.is_complete and all(each.is_complete for each in graph.decisions)
        return "It runs alone in its step." if is_sure else "Nothing was seen to share its step."

    def _resume(self, at: Location) -> Iterator[str]:
        runs = [
            run
            for run in self._runs
            if any(isinstance(each, Record) and each.at == at for each in options(run.input))
        ]
        return self._run(runs) if runs else iter(["Resume", "No call was found that sends it."])

    def _run(self, sightings: Sequence[Run]) -> Iterator[str]:
        """One call, as each of its callers makes it."""
        runs = [each for each in sightings if not each.situation.entry.is_test] or sightings
        runs = [each for each in runs if each.workflow] or runs
        runs = [each for each in runs if each.situation.entry.kind == "hosted"] or runs
        run, graph = runs[0], workflow_of(self._facts, runs[0].workflow)
        is_resume = any(map(pausing.goes_on, runs))
        action = {"read": "Reads a thread", "update": "Changes a thread"}.get(run.verb, "Run")
        target = self._named(graph) if graph else "a graph that could not be worked out"
        yield f"{'Resume' if is_resume else action} of {target}"
        is_inner = run.situation.entry.kind == "hosted"
        if is_inner and run.thread is None and run.store.kind in ("none", "parent's"):
            yield "Saver and thread: those of the run that this call is made in."
        else:
            yield f"Thread: {_listing([self._thread(each) for each in runs], 'or')}."
            yield from (self._saver(each.store) for each in runs)
        if graph is None or not run.takes_input:
            return
        parts = [each for each in _parts(graph) if each.pause]
        stops = [*pausing.stops(graph), *run.breakpoints.before, *run.breakpoints.after]
        if parts:
            yield f"It can pause in {self._names(each.name or '?' for each in parts)}."
        if graph.gates:
            yield f"It can pause before it calls {self._names(each.tool for each in graph.gates)}."
        if stops:
            yield f"It can stop at the breakpoint on {self._names(stops)}."
        for part in parts[:_MAX_LISTED] if is_resume else ():
            yield " ".join(self._replay(graph, part))

    def _storage(self, graph: Workflow) -> Iterator[str]:
        parents = [
            each for each in self._workflows if any(r.at == graph.where.at for r in each.inner)
        ]
        if parents and graph.store.kind in ("none", "parent's"):
            yield f"Saver and thread: those of its parent, {self._named(parents[0])}."
            return
        is_served = any(each.path == graph.where.at.path for each in self._facts.of(Served))
        # A factory makes its graph once for each caller, and once more with unknown arguments.
        stores = [each.store for each in self._workflows if each.where.at == graph.where.at]
        for store in [each for each in stores if each.kind != "unknown"] or stores:
            if is_served and store.kind == "none":
                yield "Saver: none of its own. A server that runs langgraph.json supplies one."
            else:
                yield self._saver(store)
        runs = sorted(self._facts.derived(pausing.own_runs), key=lambda run: run.where.at)
        calls = dict.fromkeys(
            f"{_verb(run)} at {self._place(run.where.at)}. Thread: {self._thread(run)}."
            for run in runs
            if run.takes_input and run.workflow and run.workflow.at == graph.where.at
        )
        yield from list(calls)[:_MAX_LISTED]
        if len(calls) > _MAX_LISTED:
            yield f"And run by {len(calls) - _MAX_LISTED} more calls."

    def _saver(self, store: Store) -> str:
        name = self._code(store.name.rstrip("()").rpartition(".")[2])
        made = f" from {self._place(store.origin.at)}" if store.origin else ""
        words = {
            "none": "none, so no pause is kept",
            "off": "switched off, so no pause is kept",
            "parent's": "its parent's",
            "memory": f"{name}{made}, which keeps pauses {_LIFETIMES[store.lifetime]}",
            "durable": f"{name}{made}, which outlives the process" if store.name else "durable",
            "unknown": "not known from the source",
        }[store.kind]
        return f"Saver: {'not usable as it is given' if store.flaw else words}."

    def _thread(self, run: Run) -> str:
        if run.thread is None:
            return "not known from the source" if run.config.others else "none"
        return self._value(run.thread, run.situation.entry)

    def _value(self, value: Data, entry: Entry) -> str:
        match value:
            case Constant(constant):
                return f"always {self._code(repr(constant))}"
            case OneOf(choices):
                return _listing(
                    [self._value(each, entry).removeprefix("always ") for each in choices], "or"
                )
            case Open(variable=variable) if variable:
                return f"the variable {self._code(variable)}"
            case Open() | Text() if origins := influences(value):
                return f"from {_listing(sorted(self._origin(each, entry) for each in origins))}"
        return "not known from the source"

    def _origin(self, origin: Origin, entry: Entry) -> str:
        if origin.kind == "parameter":
            return (
                f"the {'request to' if entry.is_request else 'caller of'} {self._code(entry.name)}"
            )
        if origin.kind in ("chance", "random id"):
            return f"a random value that is made at {self._place(origin.at)}"
        return f"{self._markup.excerpt(origin.at)} at {self._place(origin.at)}"

    def _named(self, workflow: Workflow) -> str:
        kind = "entrypoint" if workflow.kind == "function" else workflow.kind
        return f"the {kind} at {self._place(workflow.where.at)}"

    def _names(self, names: Iterable[str]) -> str:
        return _listing(list(map(self._code, names)))

    def _code(self, text: str) -> str:
        return self._markup.literal(text)

    def _place(self, at: Location) -> str:
        return self._markup.place(at)


def _verb(run: Run) -> str:
    kinds = {pausing.goes_on(run._replace(input=each)) for each in options(run.input)}
    return "Run or resumed" if len(kinds) > 1 else "Resumed" if True in kinds else "Run"


def _way(pause: Witness) -> tuple[Location, ...]:
    return tuple(call.location for call in pause.calls)


def _parts(workflow: Workflow) -> list[Node | Tool]:
    return [*workflow.nodes, *workflow.tools]


def _listing(items: Sequence[str], conjunction: str = "and") -> str:
    words = list(dict.fromkeys(items))
    if len(words) > _MAX_LISTED:
        words[_MAX_LISTED - 1 :] = [f"{len(words) - _MAX_LISTED + 1} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
