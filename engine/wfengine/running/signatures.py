"""Reads a step's schemas, and how to call its function, from annotations."""

import functools
import inspect
import operator
import re
import types
import typing
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from wfengine.running.values import Schema, SchemaMismatch, schema_of
from wfengine.shape import AgentStep, AnyStep, Questionnaire, Step
from wfengine.shape.options import signature_without_evaluating


class Signature(NamedTuple):
    input: Schema | None
    """None if the step takes no input."""
    output: Schema
    parameters: tuple[inspect.Parameter, ...] = ()
    """The function's parameters for the input and for `ctx`."""
    is_async: bool = False

    def apply(self, function: Callable[..., Any], input: Any, ctx: Any) -> Any:
        positional, named = [], {}
        for parameter in self.parameters:
            value = ctx if parameter.name == "ctx" else input
            if parameter.kind is parameter.POSITIONAL_ONLY:
                positional.append(value)
            else:
                named[parameter.name] = value
        return function(*positional, **named)


_known: WeakKeyDictionary[AnyStep[Any], Signature] = WeakKeyDictionary()


def signature_of(step: AnyStep[Any]) -> Signature:
    """Raises `SchemaMismatch` if an annotation cannot be used."""
    signature = _known.get(step)
    if signature is None:
        signature = _known[step] = _of_step(step)
    return signature


def _of_step(step: AnyStep[Any]) -> Signature:
    if isinstance(step, Step):
        return _of_function(step.fn)
    if isinstance(step, AgentStep):
        takes = None if step.input is None else schema_of(step.input)
        return Signature(takes, agent_output(step.output))
    assert isinstance(step, Questionnaire)
    return Signature(None, schema_of(step.output))


def agent_output(output: Any) -> Schema:
    """The schema of an agent's `output`, which may be wrapped in one of pydantic-ai's modes."""
    if type(output).__module__.startswith("pydantic_ai"):
        return agent_output(getattr(output, "outputs", None) or getattr(output, "output", Any))
    if isinstance(output, list | tuple):
        return schema_of(
            functools.reduce(operator.or_, [agent_output(each).annotation for each in output])
        )
    return schema_of(str if output is None else Any if inspect.isroutine(output) else output)


def _of_function(function: Callable[..., Any]) -> Signature:
    try:
        signature = signature_without_evaluating(function)
    except ValueError:  # A built-in that does not say; all that are of use take one argument.
        only = inspect.Parameter("value", inspect.Parameter.POSITIONAL_ONLY)
        return Signature(schema_of(Any), schema_of(Any), (only,))
    declared = [
        each
        for each in signature.parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    candidates = [
        each
        for each in declared
        if each.name != "ctx" and (each.default is each.empty or each.kind is not each.KEYWORD_ONLY)
    ]
    taker = min(candidates, key=lambda each: each.default is not each.empty, default=None)
    inner = _innermost(function)
    returns = function if inspect.isclass(function) else signature.return_annotation
    return Signature(
        _resolved(taker.annotation, inner) if taker else None,
        _resolved(returns, inner),
        tuple(each for each in declared if each is taker or each.name == "ctx"),
        inspect.iscoroutinefunction(function),
    )


def _innermost(function: Any) -> Any:
    while isinstance(function := inspect.unwrap(function), functools.partial):
        function = function.func
    return function if inspect.isroutine(function) else type(function).__call__


def _resolved(annotation: Any, function: Any) -> Schema:
    """One at a time, since that of `ctx` may well be imported for type checkers alone."""
    if annotation is inspect.Signature.empty:
        return schema_of(Any)
    if annotation is None or isinstance(annotation, type):
        return schema_of(annotation)
    holder = types.SimpleNamespace(__annotations__={"value": annotation})
    try:
        enclosing = (
            inspect.getclosurevars(function).nonlocals if inspect.isfunction(function) else {}
        )
        namespace = getattr(function, "__globals__", {})
        hints = typing.get_type_hints(holder, namespace, dict(enclosing), include_extras=True)
    except Exception as error:
        raise SchemaMismatch(
            f"its annotation {_spelling(annotation)} cannot be resolved: {error}"
        ) from error
    return schema_of(hints["value"])


def _spelling(annotation: Any) -> str:
    """Python 3.14 wraps each name that it cannot find."""
    return re.sub(r"ForwardRef\('([^']*)'[^)]*\)", r"\1", repr(annotation))
