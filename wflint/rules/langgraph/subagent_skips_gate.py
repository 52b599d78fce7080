from collections.abc import Iterable, Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.workflows import Gate, Reference, Subagent
from wflint.findings import Location, Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.state import listing
from wflint.rules.queries.versions import DEEP_AGENTS as SEEN_ON
from wflint.rules.queries.workflows import workflow_of, workflows_outside_tests

_MAX_DEPTH = 6
_GATE_IT = "give that agent a HumanInTheLoopMiddleware of its own with these tools, or gate {}"


def check(facts: Facts) -> Iterator[Fault]:
    for agent in workflows_outside_tests(facts):
        gates = {gate.tool: gate for gate in agent.gates}
        if not gates:
            continue
        for subagent in agent.subagents if "task" not in gates else ():
            if skipped := _among(gates, _free_in_subagent(facts, subagent, _MAX_DEPTH)):
                yield _of_subagent(subagent, skipped)
            elif subagent.shares_unknown_tools and subagent.decided is not None:
                # A gate on a tool that is not seen most likely names one of those.
                unseen = gates.keys() - subagent.decided - {each.name for each in agent.tools}
                if skipped := _among(gates, unseen):
                    fault = _of_subagent(subagent, skipped)
                    note = "the tools are not known from source, but the subagent gets them all"
                    yield fault._replace(is_guess=True, notes=(note,))
        for tool in agent.tools:
            if tool.name and tool.name not in gates and not tool.pause:
                for inner in tool.runs:
                    if skipped := _among(gates, _free_in(facts, [inner], _MAX_DEPTH)):
                        who = f"the agent that the tool {quoted(tool.name)} runs"
                        yield _fault(skipped, who, inner.at, _GATE_IT.format(quoted(tool.name)))


def _among(gates: dict[str, Gate], free: Iterable[str]) -> list[Gate]:
    names = set(free)
    return [gate for name, gate in gates.items() if name in names]


def _free_in_subagent(facts: Facts, subagent: Subagent, depth: int) -> Iterator[str]:
    """The tools that it can call without anybody being asked."""
    if subagent.decided is not None:
        yield from (name for name in subagent.tools if name not in subagent.decided)
    yield from _free_in(facts, subagent.runs, depth)


def _free_in(facts: Facts, references: Iterable[Reference], depth: int) -> Iterator[str]:
    for reference in references if depth else ():
        inner = workflow_of(facts, reference)
        if inner is None or inner.breakpoints.may_stop:
            continue
        if inner.kind == "graph" and not inner.pause:
            tools = [tool for node in inner.nodes for tool in node.tools]
            yield from (tool.name for tool in tools if tool.name)
            yield from _free_in(facts, inner.inner, depth - 1)
        elif inner.decided is not None:
            for tool in inner.tools:
                if tool.name and tool.name not in inner.decided and not tool.pause:
                    yield tool.name
                    yield from _free_in(facts, tool.runs, depth - 1)


def _of_subagent(subagent: Subagent, skipped: list[Gate]) -> Fault:
    who = f"its {'built-in ' * subagent.is_built_in}subagent {quoted(subagent.name)}"
    if subagent.runs:
        return _fault(skipped, who, subagent.at, _GATE_IT.format('"task"'))
    if subagent.has_own_policy:
        advice = "a subagent's interrupt_on replaces the agent's, so name these tools there too"
        return _fault(skipped, who, subagent.at, advice)
    # One change mends this for all the subagents that are only declared.
    return _fault(skipped, who, subagent.at, "")._replace(culprit=None)


def _fault(skipped: list[Gate], who: str, made_at: Location, advice: str) -> Fault:
    tools = listing([gate.tool for gate in skipped])
    return Fault(
        f"the agent asks before it calls {tools}, but {who} does not",
        skipped[0].where,
        "holds for this agent's own calls",
        (Related(made_at, "calls without asking"),),
        culprit=made_at,
        help=advice,
    )


RULE = Rule(
    code="AWF510",
    name="subagent-skips-gate",
    what="""
        A tool is gated for an agent, but one of its subagents can call that tool ungated.

        A subagent is one in `subagents=`, the `general-purpose` one that every deep agent has, or
        an agent that a tool runs. The rule is silent if the subagent's policy names the tool, even
        as `False`, or if the tool that starts the subagent is gated.
    """,
    why="""
        `HumanInTheLoopMiddleware` sees only the calls of its own agent. A deep agent hands its
        `interrupt_on=` down, but not its `middleware=`, not to a `CompiledSubAgent`, and not to a
        subagent with an `interrupt_on` of its own. The model delegates, and nobody is asked.
    """,
    example='''
        from deepagents import create_deep_agent
        from langchain.agents.middleware import HumanInTheLoopMiddleware


        def refund(order: str) -> str:
            """Pay an order back."""


        gate = HumanInTheLoopMiddleware(interrupt_on={"refund": True})
        agent = create_deep_agent("openai:gpt-5", [refund], middleware=[gate])
    ''',
    instead='''
        from deepagents import create_deep_agent


        def refund(order: str) -> str:
            """Pay an order back."""


        agent = create_deep_agent("openai:gpt-5", [refund], interrupt_on={"refund": True})
    ''',
    help="pass the policy to create_deep_agent as interrupt_on=, or to each subagent",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
