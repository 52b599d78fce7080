"""`ToolRetryMiddleware`, which in older releases takes a tool's pause for its failure."""

from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.wording import where
from wflint.facts.pauses import Caught
from wflint.facts.versions import Release
from wflint.frameworks.langgraph.agents import Agent
from wflint.frameworks.langgraph.middleware import Layer
from wflint.frameworks.langgraph.model import FRAMEWORK, Made, listed
from wflint.frameworks.langgraph.tools import Tool

_NAME = "ToolRetryMiddleware"
_LETS_PAUSES_THROUGH = Release("langchain", (1, 3, 12))


def retried_pauses(vm: Interpreter) -> Iterator[Caught]:
    for place, agent in vm.noted(Made):
        if not (isinstance(agent, Agent) and vm.is_own(place)):
            continue
        for layer in filter(_ends_a_pause, agent.layers):
            tools = (tool for tool in agent.tools.tools if _covers(vm, layer, tool))
            if pause := next((pause for tool in tools for pause in tool.pauses(vm)), None):
                at, witness = where(vm, place._replace(at=layer.at)), pause.as_witness(1)
                yield Caught(
                    at, FRAMEWORK, "fallback", _NAME, "dropped", witness, _LETS_PAUSES_THROUGH
                )


def _ends_a_pause(layer: Layer) -> bool:
    """What `retry_on` leaves out goes to `on_failure` too, so only both can let a pause out."""
    on_failure = layer.options.get("on_failure", "continue")
    is_dropped = on_failure in ("continue", "return_message")
    return layer.name == _NAME and (is_dropped or "retry_on" not in layer.options)


def _covers(vm: Interpreter, layer: Layer, tool: Tool) -> bool:
    chosen = layer.options.get("tools")
    return chosen is None or any(
        each is tool or each == tool.name for each in listed(vm, chosen, layer.at)[0]
    )
