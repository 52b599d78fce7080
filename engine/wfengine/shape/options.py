"""The rules that one node can break on its own, wherever it stands."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, get_args

from wfengine.shape.keys import key_fault
from wfengine.shape.nodes import Branch, CommittedWorkflow, Foreach, Loop, Map, Parallel
from wfengine.shape.parts import Node, Opaque, Unknown, quoted
from wfengine.shape.steps import AgentStep, AnyStep, Approval, Questionnaire, Retry, Step
from wfengine.shape.violations import Violation

_NOT_IN_A_NAME = re.compile(r"[/#@=\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def is_count(value: object, *, at_least: int = 1) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value >= at_least


def is_on(flag: object) -> bool:
    """An unknown flag is off, and so is one at fault, which is reported as such."""
    return flag is True


def is_durable(approval: object) -> bool:
    return isinstance(approval, str) and approval == "durable"


def _is_seconds(value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return 0 <= value <= sys.float_info.max


class _Expected(NamedTuple):
    wording: str
    holds: Callable[[Any], bool]
    code: str = "AWF406"

    def or_none(self) -> "_Expected":
        return self._replace(holds=lambda value: value is None or self.holds(value))


_COUNT = _Expected("a whole number of at least 1", is_count)
_CONCURRENCY = _COUNT._replace(code="AWF405")
_FUNCTION = _Expected("a function", callable)
_FLAG = _Expected("True or False", lambda value: isinstance(value, bool))
_PLAIN_TEXT = _Expected("text", lambda value: isinstance(value, str))
_TEXT = _Expected("text or a function", lambda value: isinstance(value, str) or callable(value))
_LIST = _Expected("a list", lambda value: isinstance(value, tuple))
_TIME_LIMIT = _Expected("seconds above 0", lambda value: _is_seconds(value) and value).or_none()
_ATTEMPTS = {
    "retry": _Expected("a Retry", lambda value: isinstance(value, Retry)).or_none(),
    "timeout": _TIME_LIMIT,
    "optional": _FLAG,
}
_RETRY = {"attempts": _COUNT, "backoff": _Expected("0 or more seconds", _is_seconds)}
_OPTIONS: dict[type[Node], dict[str, _Expected]] = {
    Step: {"fn": _FUNCTION, **_ATTEMPTS},
    AgentStep: {
        "prompt": _TEXT,
        "instructions": _PLAIN_TEXT.or_none(),
        "tools": _LIST,
        "asks": _FLAG,
        "background": _FLAG,
        "approval": _Expected(
            '"deny", "allow" or "durable"',
            lambda value: isinstance(value, str) and value in get_args(Approval),
        ),
        "max_tokens": _COUNT.or_none(),
        "max_output_repairs": _Expected(
            "a whole number of at least 0", lambda value: is_count(value, at_least=0)
        ),
        "expires_after": _TIME_LIMIT,
        **_ATTEMPTS,
    },
    Questionnaire: {
        "output": _Expected("a schema", lambda value: value is not None),
        "show": _TEXT.or_none(),
        "defaults": _FUNCTION.or_none(),
        "expires_after": _TIME_LIMIT,
        "on_expiry": _Expected("an answer", lambda value: not callable(value)),
    },
    Map: {"fn": _FUNCTION},
    Parallel: {"bodies": _LIST},
    Branch: {"arms": _LIST},
    Foreach: {
        "items": _Expected(
            "a list or a function", lambda value: isinstance(value, tuple) or callable(value)
        ).or_none(),
        "concurrency": _CONCURRENCY,
    },
    Loop: {"condition": _FUNCTION, "max_iterations": _COUNT},
    CommittedWorkflow: {
        "max_concurrency": _CONCURRENCY.or_none(),
        "version": _PLAIN_TEXT.or_none(),
    },
}


def check_step(step: AnyStep[Any], path: str) -> Iterator[Violation]:
    """The faults of a step alone."""
    yield from check_name(step, path)
    yield from check_options(step, path)
    for code, option, fault in _step_faults(step):
        yield Violation(code, path, f"step {quoted(step.name)} {fault}", step, option)


def check_name(node: Node, path: str) -> Iterator[Violation]:
    if fault := _fault_whatever_the_rest(node.name, _name_fault):
        yield Violation("AWF403", path, f"the name {quoted(node.name)} {fault}", node, "name")


def check_options(node: Node, path: str) -> Iterator[Violation]:
    for kind, options in _OPTIONS.items():
        for option, expected in options.items() if isinstance(node, kind) else ():
            if fault := _mismatch(option, getattr(node, option), expected):
                yield Violation(expected.code, path, fault, node, option)


def check_condition(branch: Branch, condition: object, path: str) -> Iterator[Violation]:
    if fault := _mismatch("an arm's condition", condition, _FUNCTION):
        yield Violation("AWF406", path, fault, branch, "arms")


def _mismatch(option: str, value: object, expected: _Expected) -> str | None:
    if isinstance(value, Unknown | Opaque) or expected.holds(value):
        return None
    return f"{option} must be {expected.wording}, not {quoted(value)}"


def _step_faults(step: AnyStep[Any]) -> Iterator[tuple[str, str, str]]:
    if isinstance(retry := getattr(step, "retry", None), Retry):
        for option, expected in _RETRY.items():
            if fault := _mismatch(option, getattr(retry, option), expected):
                yield "AWF406", "retry", f"has a Retry whose {fault}"
    if isinstance(step, Step) and len(inputs := _required_inputs(step.fn)) > 1:
        yield "AWF406", "fn", f"needs {', '.join(inputs)}, but a step gets one input beside ctx"
    if (
        isinstance(step, Questionnaire)
        and step.expires_after is None
        and not isinstance(step.on_expiry, Unknown | Opaque | None)
    ):
        yield "AWF406", "on_expiry", "has on_expiry, but no expires_after"
    if not isinstance(step, AgentStep):
        return
    if is_on(step.asks) and is_on(step.background):
        yield "AWF102", "asks", "asks questions but runs in the background"
    if is_durable(step.approval) and is_on(step.background):
        yield "AWF103", "approval", "waits for durable approval but runs in the background"
    if is_on(step.asks) and step.output is None:
        yield "AWF104", "asks", "asks questions but has no output to tell its result from them"
    if (key := step.fixed_key) is not None and (fault := _fault_whatever_the_rest(key, key_fault)):
        yield "AWF201", "resumable", f"has an invalid resume key: {quoted(key)} {fault}"


def signature_without_evaluating(fn: Any) -> inspect.Signature:
    """From Python 3.14, `inspect.signature` fails on a name imported for type checkers alone."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(fn, annotation_format=Format.FORWARDREF)
    return inspect.signature(fn)


def _required_inputs(fn: Any) -> list[str]:
    try:
        parameters = signature_without_evaluating(fn).parameters.values()
    except (TypeError, ValueError):  # Not callable, or a built-in that does not say.
        return []
    return [
        parameter.name
        for parameter in parameters
        if parameter.name != "ctx"
        and parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


def _name_fault(name: object) -> str | None:
    if not isinstance(name, str):
        return "is not a string"
    if forbidden := _NOT_IN_A_NAME.search(name):
        return f"contains {quoted(forbidden[0])}"
    return None if name else "is empty"


def _fault_whatever_the_rest(text: object, fault_of: Callable[[object], str | None]) -> str | None:
    """The fault of a text or, if it is partly known, one that no unknown part can mend."""
    if not isinstance(text, Unknown):
        return fault_of(text)
    if text.literals and fault_of("x".join(text.literals)):
        return fault_of("".join(text.literals))
    return None
