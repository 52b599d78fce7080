"""Models of the step constructors, and of the engine's other functions."""

import functools
from collections.abc import Callable
from typing import Any

from wfengine import shape
from wflint.evaluate.arguments import Call, bind, parameters_of
from wflint.evaluate.functions import Partial
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.library.built_ins import pure
from wflint.evaluate.native import Table
from wflint.evaluate.values import Value
from wflint.frameworks.wfengine.approvals import note_policy
from wflint.frameworks.wfengine.convert import Converter
from wflint.frameworks.wfengine.model import EngineClass, FormGiven, Made, Origin, StepMade

TABLE = Table()


def _construct(cls: Callable[..., Any], vm: Interpreter, call: Call) -> Value:
    """Takes the parameters from the engine's class, so the two cannot drift apart."""
    bound = bind(parameters_of(cls), call)
    if bound is None:
        return vm.unknown(call.whole, "has arguments that do not fit")
    converter = Converter(vm, call.at, bound.sites)
    made = cls(**{name: converter.option(name, value) for name, value in bound.values.items()})
    if isinstance(made, shape.AnyStep):
        place = vm.place(call.at)
        made = shape.amended(made, origin=Origin(place, bound.sites))
        vm.events.append(StepMade(place, made))
        if isinstance(made, shape.Questionnaire):
            vm.events.append(FormGiven(place, made, bound.values.get("output")))
        note_policy(vm, call.at, f"step {shape.quoted(made.name)}", bound.values, bound.sites)
    return Made(made, TABLE[f"wfengine.{cls.__name__}"], bound.values)


_CLASSES: tuple[Callable[..., Any], ...] = (
    shape.AgentStep,
    shape.Questionnaire,
    shape.Retry,
    shape.Step,
)
for _class in _CLASSES:
    _name = f"wfengine.{_class.__name__}"
    TABLE[_name] = EngineClass(_name, functools.partial(_construct, _class))
for _function in (shape.is_valid_resume_key, shape.safe_key):
    TABLE[f"wfengine.{_function.__name__}"] = pure(f"wfengine.{_function.__name__}", _function)


@TABLE.handles("wfengine.step")
def _step(
    vm: Interpreter, call: Call, fn: Value = None, /, *, name: Value = None, **options: Value
) -> Value:
    if fn is None:
        return Partial(TABLE["wfengine.step"], call)
    if name is None:
        name = (
            call.more_named.derive("name")
            if call.more_named
            else vm.attribute(fn, "__name__", call.at)
        )
    sites = {key: site for key, site in call.sites.items() if isinstance(key, str)}
    step_call = call._replace(
        positional=(name, fn), named=options, sites={**sites, 0: sites.get("name", call.at)}
    )
    return vm.call(TABLE["wfengine.Step"], step_call)
