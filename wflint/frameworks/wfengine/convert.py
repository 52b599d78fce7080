"""Turns the evaluator's values into what the engine's nodes hold."""

from collections.abc import Callable, Mapping
from typing import Any

from wfengine import shape
from wflint.evaluate.classes import Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.library.built_ins import is_callable
from wflint.evaluate.values import Comparison, Object, Template, Test, Unknown, Value
from wflint.frameworks.wfengine.model import Callback, Made, Unresolved
from wflint.source.file import Site

# What overlap and keys hang on. Not knowing any other option hides no fault worth a word.
_DECISIVE = {
    "approval",
    "asks",
    "background",
    "concurrency",
    "resumable",
    "arms",
    "bodies",
    "body",
    "otherwise",
}
_NEVER_CHECKED = {"description", "input", "model"}


class Undecided(int):
    """A concurrency that hangs on a condition. It counts as 1, which breaks no rule."""

    reason: str

    def __new__(cls, reason: str) -> "Undecided":
        undecided = super().__new__(cls, 1)
        undecided.reason = reason
        return undecided


class Converter:
    """Converts the arguments of one call."""

    def __init__(self, vm: Interpreter, at: Site, sites: Mapping[str, Site]) -> None:
        self._vm = vm
        self._at = at
        self._sites = sites
        self._option = ""

    def option(self, name: str, value: Value) -> Any:
        if name in _NEVER_CHECKED:
            return None
        self._option = name
        convert: Callable[[Value], Any] = getattr(self, f"_{name}", self._plain)
        return convert(value)

    def _body(self, value: Value) -> Any:
        converted = self._plain(value)
        name: Any = converted
        return shape.Opaque(name) if isinstance(converted, shape.Unknown) else converted

    _otherwise = _body

    def _bodies(self, value: Value) -> Any:
        return self._each(value, self._body)

    def _arms(self, value: Value) -> Any:
        def arm(pair: Value) -> Any:
            items = self._vm.iterate(pair, self._at) if isinstance(pair, tuple | List) else (pair,)
            if len(items) == 2:
                return self._plain(items[0]), self._body(items[1])
            unknown = next((item for item in items if isinstance(item, Unknown)), pair)
            return self._body(unknown)

        return self._each(value, arm)

    def _items(self, value: Value) -> Any:
        return (
            self._each(value, lambda item: None)
            if isinstance(value, tuple | List | Dict)
            else self._plain(value)
        )

    _tools = _items

    def _asks(self, value: Value) -> Any:
        if not isinstance(value, Unknown):
            return self._plain(value)
        truth = self._vm.decide(value, self._at)
        if isinstance(truth, Comparison):  # A condition in its own right, so both sides count.
            at = self._sites.get(self._option, self._at)
            self._vm.conditions.demanded.update(dict.fromkeys(self._vm.paths.forks_for(truth, at)))
            return shape.Unknown(truth.reason)
        return self._unknown(truth) if isinstance(truth, Unknown) else truth

    _background = _optional = _asks

    def _concurrency(self, value: Value) -> Any:
        value = self._vm.paths.known.refine(value)
        if not isinstance(value, Unknown):
            return self._plain(value)
        is_sequential = self._vm.paths.known.decide(Test(value.symbol, "GreaterThan", 1)) is False
        unknown = self._unknown(value)
        if value.is_conditional:
            return Undecided(value.reason)
        return 1 if is_sequential else unknown

    def _output(self, value: Value) -> Any:
        return self._plain(value) if value is None or isinstance(value, Unknown) else object

    def _each(self, value: Value, convert: Callable[[Value], Any]) -> Any:
        is_ordered = isinstance(value, tuple | Dict | Unknown) or (
            isinstance(value, List) and not value.is_set
        )
        if is_ordered or (isinstance(value, Instance) and value.has("__iter__") is not False):
            return tuple([convert(item) for item in self._vm.iterate(value, self._at)])
        return self._plain(value)

    def _plain(self, value: Value) -> Any:
        """Something of the same kind as the value, which is all that a rule looks at."""
        value = self._vm.paths.known.refine(value)
        if isinstance(value, Unknown):
            return self._unknown(value)
        if isinstance(value, Made):
            return value.made
        if isinstance(value, List | Dict | tuple):
            return (
                set()
                if isinstance(value, List) and value.is_set
                else {List: [], Dict: {}}.get(type(value), ())
            )
        if not isinstance(value, Object):
            return value
        if isinstance(value, Instance) and value.cls.has_unknown_base:
            why = "is an instance of a class with a base that is not followed"
            return self._unknown(self._vm.unknown(value.cls.whole, why))
        if is_callable(value) is not False:
            return Callback(value)
        if isinstance(value, Model) and value.is_builder:
            return type("Workflow", (), {"commit": None})()
        return type(
            value.cls.name if isinstance(value, Instance) else type(value).__name__.lower(), (), {}
        )()

    def _unknown(self, value: Unknown) -> shape.Unknown:
        self._vm.demand(value)
        if self._option in _DECISIVE and not value.is_conditional:
            place = self._vm.place(self._sites.get(self._option, self._at))
            self._vm.events.append(Unresolved(place, f"`{self._option}`", value))
        return shape.Unknown(value.reason, value.literals if isinstance(value, Template) else ())
