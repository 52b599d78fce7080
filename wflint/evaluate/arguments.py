"""A call's arguments, and their binding to parameters."""

import functools
import inspect
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from wflint.evaluate.values import Gap, Unknown, Value, first_gap
from wflint.source.file import Site


class Call(NamedTuple):
    at: Site
    """The callee's last name."""
    whole: Site
    positional: Sequence[Value] = ()
    """May hold gaps."""
    named: Mapping[str, Value] = {}
    more_named: Unknown | None = None
    """Set if a `**` brings names that are not known."""
    sites: Mapping[Any, Site] = {}
    """Of each argument, by name or position."""

    def with_arguments(self, *positional: Value, **named: Value) -> "Call":
        return Call(self.at, self.whole, positional, named)

    def with_leading(self, *leading: Value) -> "Call":
        sites = {
            key + len(leading) if isinstance(key, int) else key: site
            for key, site in self.sites.items()
        }
        return self._replace(positional=(*leading, *self.positional), sites=sites)

    @property
    def values(self) -> list[Value]:
        return [*self.positional, *self.named.values(), self.more_named]


class Parameter(NamedTuple):
    name: str
    kind: str
    is_required: bool


class Bound(NamedTuple):
    """Parameters that take their default are absent from `values`."""

    values: dict[str, Value]
    sites: dict[str, Site]
    extra_positional: tuple[Value, ...]
    extra_named: dict[str, Value]


def bind(parameters: Sequence[Parameter], call: Call) -> Bound | None:
    """None if Python would raise a TypeError. What an unknown `*` or `**` may fill is unknown."""
    values: dict[str, Value] = {}
    sites: dict[str, Site] = {}
    named = dict(call.named)
    taken = 0
    for name, kind, is_required in parameters:
        if kind in ("*", "**"):
            continue
        upcoming = call.positional[taken : taken + 1] if kind != "keyword" else ()
        gap = first_gap(upcoming)
        key: Hashable = name
        if upcoming and not gap:
            values[name], key = upcoming[0], taken
            taken += 1
        elif name in named and kind != "positional":
            values[name] = named.pop(name)
        elif source := gap or call.more_named:
            values[name] = source.derive(name)
        elif is_required:
            return None
        if key in call.sites:
            sites[name] = call.sites[key]
    extra = tuple(call.positional[taken:])
    if extra and isinstance(extra[0], Gap):
        extra = (
            extra[:1]
            if taken < sum(p.kind in ("positional", "either") for p in parameters)
            else extra
        )
    kinds = {parameter.kind for parameter in parameters} if extra or named else ()
    if named and "**" not in kinds:
        return None
    if "*" not in kinds and not all(isinstance(value, Gap) for value in extra):
        return None
    return Bound(values, sites, extra, named)


_KINDS = {
    inspect.Parameter.POSITIONAL_ONLY: "positional",
    inspect.Parameter.POSITIONAL_OR_KEYWORD: "either",
    inspect.Parameter.VAR_POSITIONAL: "*",
    inspect.Parameter.KEYWORD_ONLY: "keyword",
    inspect.Parameter.VAR_KEYWORD: "**",
}


@functools.lru_cache(maxsize=256)  # A closure keeps its evaluation alive, and a server makes many.
def parameters_of(function: Callable[..., Any]) -> tuple[Parameter, ...]:
    """The parameters of one of our own functions."""
    return tuple(
        Parameter(each.name, _KINDS[each.kind], each.default is each.empty)
        for each in inspect.signature(function).parameters.values()
    )


def signature_of(parameters: Sequence[Parameter]) -> inspect.Signature:
    kinds = {name: kind for kind, name in _KINDS.items()}
    return inspect.Signature(
        [
            inspect.Parameter(
                name, kinds[kind], default=inspect.Parameter.empty if required else None
            )
            for name, kind, required in parameters
        ]
    )
