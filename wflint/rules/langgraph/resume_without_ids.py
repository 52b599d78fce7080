import re
from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.faults import Fault
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.uncalled import blind_call
from wflint.evaluate.values import Comparison, Object, Template, Unknown, Value, is_same
from wflint.frameworks.langgraph.functional import Entrypoint
from wflint.frameworks.langgraph.graphs import Graph, pauses_of
from wflint.frameworks.langgraph.model import SEEN_ON, Node
from wflint.frameworks.langgraph.runs import Invoked
from wflint.frameworks.langgraph.schedule import schedule_of
from wflint.frameworks.pausing import Pause, alternatives, fault_with_witness
from wflint.rules import Rule

_ID = re.compile(r"[0-9a-f]{32}")
_COUNTS_PAUSES = re.compile(r"len\(.*(interrupt|pending|tasks)")
_SCALAR_TYPE = re.compile(r"str|bool|int|float|Literal\[[^]]*\]")


def check(vm: Interpreter) -> Iterator[Fault]:
    for run in vm.noted(Invoked):
        commands = [
            each
            for each in run.resumes
            if all(_is_no_map_of_ids(vm, value) for value in alternatives(each.fields["resume"]))
        ]
        if commands and not _may_know_of_only_one(run) and (crowd := _crowd(vm, run)):
            who, pause = crowd
            message = f"{who} in the same step, but the resume value is no map of interrupt ids"
            yield fault_with_witness(
                RULE.code, message, run.place, "raises if several are pending", pause
            )


def _crowd(vm: Interpreter, run: Invoked) -> tuple[str, Pause] | None:
    """Who pauses together, in words, and one of their pauses."""
    if isinstance(run.graph, Entrypoint) and (tasks := run.graph.pausing_together(vm)):
        return _in_words("call of", tasks[0].name, tasks[1].name), tasks[0].pause
    steps = list(_pausing_by_step(vm, run.graph)) if isinstance(run.graph, Graph) else []
    crowds = [nodes for nodes in steps if len(nodes) > 1]
    crowded = {node.place for nodes in crowds for node in nodes}
    # This resume may be meant for a pause that has its step to itself; one in a loop meets all.
    has_lone_pause = any(node.place not in crowded for nodes in steps for node in nodes)
    if not crowds or (has_lone_pause and not run.loops):
        return None
    first, second = crowds[0][:2]
    return _in_words("Send to", first.name, second.name), pauses_of(vm, first)[0]


def _in_words(repeated_by: str, first: str, second: str) -> str:
    if first == second:
        return f"each {repeated_by} {quoted(first)} pauses"
    return f"{quoted(first)} and {quoted(second)} pause"


def _may_know_of_only_one(run: Invoked) -> bool:
    """Code that counts the pending pauses may give a plain answer only to a lone one."""
    return _COUNTS_PAUSES.search(run.place.at.file.text) is not None and (
        any(run.situation.circumstances) or isinstance(run.input, Unknown)
    )


def _is_declared_scalar(vm: Interpreter, value: Unknown) -> bool:
    """Whether it stands for a parameter that is annotated as text, a number or a flag."""
    function = next((each for each in vm.closures if each.node.at == value.at), None)
    if function is None:
        return False
    required = (each for each in function.node.parameters if each.default is None)
    stand_ins = blind_call(vm, function, value.at).values
    return any(
        is_same(value, stand_in) and _SCALAR_TYPE.fullmatch(parameter.annotation.at.text)
        for parameter, stand_in in zip(required, stand_ins, strict=False)
        if parameter.annotation and parameter.kind not in ("*", "**")
    )


def _is_no_map_of_ids(vm: Interpreter, value: Value) -> bool:
    if type(value) is Unknown:
        return _is_declared_scalar(vm, value)
    if isinstance(value, Dict):
        return any(isinstance(key, str) and not _ID.fullmatch(key) for key in value.keys())  # noqa: SIM118
    return isinstance(value, List | Template | Comparison) or not (
        value is None or isinstance(value, Object)
    )


def _pausing_by_step(vm: Interpreter, graph: Graph) -> Iterator[list[Node]]:
    nodes = graph.layout.nodes
    for step in schedule_of(vm, graph).steps():
        running = [nodes[each.name] for each in step.running]
        pausing = [node for node in running if not node.is_deferred and pauses_of(vm, node)]
        if len(pausing) == 1 and isinstance(pausing[0].action, Graph):
            yield from _pausing_by_step(vm, pausing[0].action)
        else:
            yield pausing


RULE = Rule(
    code="AWF503",
    name="resume-without-ids",
    what="""
        Several pauses share a step, and the resume value provably is no map of interrupt ids.

        Pausing in parallel nodes or `Send` branches is fine when each is resumed by its id.
    """,
    why="""
        With more than one pause pending, LangGraph raises on any other value. A fan-out that is
        tested with one item passes, and fails in production with two.
    """,
    example="""
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        builder = StateGraph(dict)
        for team in ("legal", "finance"):
            builder.add_node(team, lambda state: interrupt("Sign off?") and None)
            builder.add_edge(START, team)
        graph = builder.compile(checkpointer=InMemorySaver())

        config = {"configurable": {"thread_id": "deal-1"}}
        paused = graph.invoke({}, config)
        graph.invoke(Command(resume="yes"), config)
    """,
    instead="""
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        builder = StateGraph(dict)
        for team in ("legal", "finance"):
            builder.add_node(team, lambda state: interrupt("Sign off?") and None)
            builder.add_edge(START, team)
        graph = builder.compile(checkpointer=InMemorySaver())

        config = {"configurable": {"thread_id": "deal-1"}}
        paused = graph.invoke({}, config)
        graph.invoke(Command(resume={each.id: "yes" for each in paused["__interrupt__"]}), config)
    """,
    help="resume with {interrupt.id: answer} for each pending interrupt",
    seen_on=SEEN_ON,
    legacy=check,
)
