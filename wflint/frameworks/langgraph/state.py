"""The state of a graph or an agent, and what each of its nodes writes there."""

from collections import defaultdict
from collections.abc import Iterator

from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.reachable import contents
from wflint.evaluate.sources import ANY_ITEM
from wflint.evaluate.values import Unknown, Value, alternatives
from wflint.facts.state import Key, Schema, Update, Write
from wflint.facts.values import Open
from wflint.frameworks.describing import Record, origin
from wflint.frameworks.langgraph.agents import Agent
from wflint.frameworks.langgraph.commands import may_make_a_command
from wflint.frameworks.langgraph.graphs import Graph, Node
from wflint.frameworks.langgraph.nodes import try_node
from wflint.frameworks.langgraph.runs import Invoked
from wflint.frameworks.langgraph.schemas import (
    AGENT_KEYS,
    MESSAGES,
    annotated_schemas,
    fields_of,
    schema_of,
)
from wflint.frameworks.langgraph.tools import ToolNode
from wflint.frameworks.langgraph.updates import (
    Input,
    commands_in,
    updates_for_the_parent,
    updates_of_node,
)
from wflint.frameworks.pausing import Trial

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
    action, at, given = node.action, node.place.at, _input_of(vm, graph, node)
    if isinstance(action, Graph | Agent):
        writes = (each for each in _output_of(vm, action, given) if schema.key(each.key))
        sent_up = (
            each for trial in _trials_in(vm, action) for each in updates_for_the_parent(trial, at)
        )
        return Update(at.location(), tuple(writes)), *sent_up
    if inner := _only_runs(vm, node):
        writes = (each for each in _output_of(vm, inner, given) if schema.key(each.key))
        return (Update(at.location(), tuple(writes)),)
    return updates_of_node(vm, action, at, schema, given)


def _only_runs(vm: Interpreter, node: Node) -> Graph | None:
    """The graph that a node gives its state to, and whose result it returns as it is."""
    trial, state = try_node(vm, node.action, node.place.at)
    for run in (each for each in trial.events if isinstance(each, Invoked)):
        given, uses = run.fact.input, run.result.uses
        is_the_state = (
            isinstance(given, Open) and not given.steps and given.part_of == origin(vm, state)
        )
        is_untouched = not any(
            use.kind in ("stored", "passed") or use.is_attribute for use in (*uses, *state.uses)
        )
        if (
            run.value is trial.returned
            and is_the_state
            and is_untouched
            and not run.fact.options.entries
            and isinstance(run.runnable, Graph)
        ):
            return run.runnable
    return None


def _trials_in(vm: Interpreter, inner: Graph | Agent) -> Iterator[Trial]:
    """Of its own nodes, and of the tools that may return a `Command`."""
    tools = list(inner.tools.tools) if isinstance(inner, Agent) else []
    for node in inner.nodes.values() if isinstance(inner, Graph) else ():
        tools += node.action.tools if isinstance(node.action, ToolNode) else ()
        yield try_node(vm, node.action, node.place.at).trial
    yield from (each.trial(vm) for each in tools if may_make_a_command(each.function))


def _input_of(vm: Interpreter, graph: Graph, node: Node) -> Input:
    sent = _sent(vm, graph)[node.name]
    if not all(map(_is_the_state, sent)):
        keys = (key for each in sent if isinstance(each, Dict) for key in each.slots)
        return Input(dict.fromkeys(key for key in keys if isinstance(key, str)))
    own = next(_input_schemas(vm, node), None)
    cls = own if fields_of(vm, own).keys and not sent else _declared(graph, "state")
    return Input(fields_of(vm, cls).keys, cls)


def _declared(graph: Graph, role: str) -> Value:
    call = graph.builder.made_with
    state = call.named.get("state_schema", next(iter(call.positional), None))
    return call.named.get(f"{role}_schema") or call.named.get(role) or state


def _input_schemas(vm: Interpreter, node: Node) -> Iterator[Value]:
    return iter([node.input_schema]) if node.input_schema else annotated_schemas(vm, node.action)


def _output_of(vm: Interpreter, inner: Graph | Agent, given: Input) -> Iterator[Write]:
    """A workflow that is a node returns the whole of its last state."""
    is_of_the_state = given.cls is not None
    if isinstance(inner, Agent):
        yield Write(MESSAGES.name, holds_given=is_of_the_state)
        return
    schema = state_of_graph(vm, inner)
    taken = fields_of(vm, _declared(inner, "input")).keys.keys() & given.keys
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
            holds_given = is_of_the_state and name in taken and not is_replaced
            yield Write(name, is_handed_back=name not in written, holds_given=holds_given)


def _sent(vm: Interpreter, graph: Graph) -> defaultdict[Value, list[Value]]:
    """What the `Send`s to each node give it in place of the state."""
    if (_sent, graph) not in vm.memo:
        routers, nodes = graph.routers, graph.nodes.values()
        returned = [try_node(vm, each.function, each.place.at).trial.returned for each in routers]
        for node in nodes:
            commands = commands_in(try_node(vm, node.action, node.place.at).trial.returned)
            returned += [each.fields.get("goto") for each in commands]
        vm.memo[_sent, graph] = defaultdict(list)
        for each in contents(returned):
            if isinstance(each, Record) and each.kind == "Send":
                vm.memo[_sent, graph][each.fields["node"]] += alternatives(each.fields["arg"])
    sent: defaultdict[Value, list[Value]] = vm.memo[_sent, graph]
    return sent


def _is_the_state(argument: Value) -> bool:
    """Or a dict into which the state is spread."""
    if isinstance(argument, Dict):
        sources = argument.others.influences if argument.others else ()
        return any(use.steps == (ANY_ITEM,) for each in sources for use in each.uses)
    access = argument.access if isinstance(argument, Unknown) else None
    return bool(access and access.source and access.source.kind == "state" and not access.steps)
