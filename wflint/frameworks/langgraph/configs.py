"""The config that a run is given."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.reachable import influences_on
from wflint.evaluate.values import MISSING, Choice, Gap, Test, Unknown, Value, alternatives, join
from wflint.frameworks.describing import entry

OWN_CHECKPOINTER = "__pregel_checkpointer"
"""A checkpointer under this key is used in place of the graph's."""

TABLE = Table(
    {
        f"langgraph.{module}.CONFIG_KEY_CHECKPOINTER": OWN_CHECKPOINTER
        for module in ("_internal._constants", "constants")
    }
)

# Any other key at the top level of a config is moved into `configurable`.
_OWN_KEYS = frozenset(
    {"callbacks", "configurable", "max_concurrency", "metadata", "recursion_limit"}
    | {"run_id", "run_name", "tags"}
)


class Config(NamedTuple):
    """What is configurable."""

    entries: Mapping[str, Value] = {}
    others: Unknown | None = None
    """Set if there may be more."""
    is_one_at_a_time: bool = False

    def then(self, later: "Config") -> "Config":
        return Config(
            {**({} if later.others else self.entries), **later.entries},
            later.others or self.others,
            self.is_one_at_a_time or later.is_one_at_a_time,
        )


def config_of(vm: Interpreter, given: Value, call: Call) -> Config:
    given = vm.paths.known.refine(given)
    if given is None:
        return Config()
    if isinstance(given, Choice) and len(options := alternatives(given)) <= 8:
        if vm.paths.known.decide(Test(given.symbol, "in", (None,))) is False:
            options = [each for each in options if each is not None] or options
        return _any_of([config_of(vm, each, call) for each in options], given)
    if not isinstance(given, Dict):
        return Config(others=_unknown(vm, given, call))
    flat = {key: value for key, value in _entries(given).items() if key not in _OWN_KEYS}
    inner = given.slots.get("configurable", given.others or Dict())
    is_serial = given.slots.get("max_concurrency") == 1
    if isinstance(inner, Dict):
        gaps = (each for each in inner.slots.values() if isinstance(each, Gap))
        return Config({**flat, **_entries(inner)}, next(gaps, None), is_serial)
    return Config(flat, _unknown(vm, inner, call), is_serial)


@contextlib.contextmanager
def handed_down(vm: Interpreter, config: Config) -> Iterator[None]:
    """What a runnable is called with is the default for all that it runs in turn."""
    outer = inherited(vm)
    vm.memo[inherited, vm.stack.root.began] = outer.then(config)
    try:
        yield
    finally:
        vm.memo[inherited, vm.stack.root.began] = outer


def inherited(vm: Interpreter) -> Config:
    config: Config = vm.memo.get((inherited, vm.stack.root.began), Config())
    return config


def is_outside_a_run(vm: Interpreter) -> bool:
    here = entry(vm)
    return (here.is_request or here.is_script) and inherited(vm) == Config()


def _current(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    """These raise outside a run, which is how code finds out whether it may pause."""
    if callee.qualified_name.startswith("langgraph.") and is_outside_a_run(vm):
        vm.fail(RuntimeError, call.whole)
    return MISSING


TABLE.update(dict.fromkeys(("*.get_config", "*.get_runtime", "*.get_stream_writer"), _current))


def _entries(mapping: Dict) -> dict[str, Value]:
    """An entry that unknown code was shown is still there, though its value is not known."""
    return {
        key: value.derive(key) if isinstance(value, Gap) else value
        for key, value in mapping.slots.items()
        if isinstance(key, str)
    }


def _any_of(configs: list[Config], cause: Unknown) -> Config:
    shared = [key for key in configs[0].entries if all(key in each.entries for each in configs)]
    entries = {key: join([each.entries[key] for each in configs], cause, key) for key in shared}
    is_whole = all(len(each.entries) == len(shared) and not each.others for each in configs)
    return Config(entries, None if is_whole else cause.derive("config"))


def _unknown(vm: Interpreter, value: Value, call: Call) -> Unknown:
    unknown = (
        value.derive("config") if isinstance(value, Unknown) else vm.unknown(call.at, "is no dict")
    )
    unknown.influences = influences_on(value)
    return unknown


@TABLE.handles(
    "langchain_core.runnables.RunnableConfig", "langchain_core.runnables.config.RunnableConfig"
)
def _config(vm: Interpreter, call: Call, /, *given: Value, **named: Value) -> Value:
    return vm.call(vm.external("builtins.dict", call.at), call)


@TABLE.handles("langchain_core.runnables.config.merge_configs")
def _merge(vm: Interpreter, call: Call, /, *given: Value) -> Value:
    merged = Config()
    for each in given:
        merged = merged.then(config_of(vm, each, call))
    configurable = Dict(dict(merged.entries))
    if merged.others:
        configurable.admit_others(vm.heap, merged.others)
    serial: dict[str, Value] = {"max_concurrency": 1} if merged.is_one_at_a_time else {}
    return Dict({"configurable": configurable, **serial})


@TABLE.handles(
    "langchain_core.runnables.config.patch_config", "langchain_core.runnables.patch_config"
)
def _patch(
    vm: Interpreter, call: Call, config: Value, *, configurable: Value = None, **others: Value
) -> Value:
    return _merge(vm, call, config, Dict({**others, "configurable": configurable or Dict()}))
