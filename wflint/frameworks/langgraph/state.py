"""The state of a graph or an agent, and what each of its nodes writes there."""

from collections.abc import Iterator

from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.outside import contents
from wflint.evaluate.values import Unknown, Value, alternatives
from wflint.facts.state import Key, Schema, Update, Write
from wflint.frameworks.describing import Record
from wflint.frameworks.langgraph.agents import Agent
from wflint.frameworks.langgraph.graphs import Graph, Node
from wflint.frameworks.langgraph.nodes import try_node
from wflint.frameworks.langgraph.schemas import (
    AGENT_KEYS,
    MESSAGES,
    annotated_schemas,
    fields_of,
    schema_of,
)
from wflint.frameworks.langgraph.updates import commands_in, updates_of_node

# Those that the libraries' own middleware brings, and that a project's tools write too.
_MIDDLEWARE_KEYS = (Key("files", "other"), Key("todos", "other"))


def state_of_graph(vm: Interpreter, graph: Graph) -> Schema:
    others = [_declared(graph, "input"), _declared(graph, "output")]
    for node in graph.nodes.values():
        others += _input_schemas(vm, node)
    for router in graph.routers:
        others += annotated_schemas(vm, router.function)
    return schema_of(vm, _declared(graph, "state"), [*others, graph.builder.made_with.more_named])


def state_of_agent(vm: Interpreter, agent: Agent) -> Schema:
    """Its classes are merged in no fixed order, so a key that several declare is left open."""
    classes = [each for each in agent.state_schemas if each is not None]
    fields = [fields_of(vm, each) for each in classes]
    keys = {
        each.name: each for each in (*AGENT_KEYS, *_MIDDLEWARE_KEYS * bool(agent.built_in_tools))
    }
    for key in (key for each in fields for key in each.keys.values()):
        keys[key.name] = key if keys.get(key.name, key) == key else key._replace(merging="other")
    is_complete = agent.are_layers_known and all(each.is_complete for each in fields)
    main = schema_of(vm, classes[0], ()) if classes else Schema("AgentState", None, ())
    return main._replace(keys=tuple(keys.values()), is_complete=is_complete)


def updates_of(vm: Interpreter, graph: Graph, node: Node, schema: Schema) -> tuple[Update, ...]:
    action, at = node.action, node.place.at
    if isinstance(action, Graph | Agent):
        writes = (each for each in _output_of(vm, action) if schema.key(each.key))
        return (Update(at.location(), tuple(writes)),)
    given = next(_input_schemas(vm, node), None)
    if not fields_of(vm, given).keys:
        given = _declared(graph, "state")
    if any(_is_made_for_it(each) for each in _sent_to(vm, graph, node.name)):
        given = None
    return updates_of_node(vm, action, at, schema, given)


def _declared(graph: Graph, role: str) -> Value:
    call = graph.builder.made_with
    state = call.named.get("state_schema", next(iter(call.positional), None))
    return call.named.get(f"{role}_schema") or call.named.get(role) or state


def _input_schemas(vm: Interpreter, node: Node) -> Iterator[Value]:
    return iter([node.input_schema]) if node.input_schema else annotated_schemas(vm, node.action)


def _output_of(vm: Interpreter, inner: Graph | Agent) -> Iterator[Write]:
    """A workflow that is a node returns the whole of its last state."""
    if isinstance(inner, Agent):
        yield Write(MESSAGES.name, holds_given=True)
        return
    schema = state_of_graph(vm, inner)
    taken = fields_of(vm, _declared(inner, "input")).keys
    written = {
        write.key
        for node in inner.nodes.values()
        for update in updates_of(vm, inner, node, schema)
        for write in update.writes
        if not write.is_handed_back and not update.is_failure
    }
    for name in fields_of(vm, _declared(inner, "output")).keys:
        key = schema.key(name)
        is_replaced = name in written and key is not None and key.merging == "none"
        if name in taken or name in written:
            holds_given = name in taken and not is_replaced
            yield Write(name, is_handed_back=name not in written, holds_given=holds_given)


def _sent_to(vm: Interpreter, graph: Graph, name: str) -> Iterator[Value]:
    """What the `Send`s to a node give it in place of the state."""
    returned = [try_node(vm, each.function, each.place.at).trial.returned for each in graph.routers]
    for node in graph.nodes.values():
        commands = commands_in(try_node(vm, node.action, node.place.at).trial.returned)
        returned += [each.fields.get("goto") for each in commands]
    for each in contents(returned):
        if isinstance(each, Record) and each.kind == "Send" and each.fields["node"] == name:
            yield from alternatives(each.fields["arg"])


def _is_made_for_it(argument: Value) -> bool:
    """It is not the state itself, nor a copy of it."""
    whole = argument.others if isinstance(argument, Dict) else argument
    return not (
        isinstance(whole, Unknown)
        and any(each.kind == "state" for each in whole.influences)
        and (isinstance(argument, Dict) or (whole.access and not whole.access.steps))
    )
