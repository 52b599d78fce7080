"""One module a rule. Each defines `RULE`, which is all that it takes to register it."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Literal, NamedTuple

from wflint.facts import Facts, Where
from wflint.findings import Finding, Fix, Location, Related, Repair


class Fault(NamedTuple):
    """One sighting of a fault. The session merges sightings into findings."""

    message: str
    where: Where
    label: str = ""
    related: tuple[Related, ...] = ()
    notes: tuple[str, ...] = ()
    culprit: Hashable = None
    """With the rule and the place, tells whether two sightings are of one fault."""
    fixes: tuple[Fix | Repair, ...] = ()
    is_guess: bool = False
    """It rests on something that source does not prove, so it is a warning."""
    formerly: tuple[Location, ...] = ()
    """Where an earlier release reported it. A comment or setting that silenced it still does."""
    help: str = ""
    """Stands in for the rule's own, where that advice does not fit."""


class Rule(NamedTuple):
    """A rule's identity and the text of its page.

    The `check` of a rule that `commit()` enforces only passes on what `wfengine.shape` finds.
    """

    code: str
    name: str
    what: str
    why: str
    example: str
    instead: str
    help: str
    severity: Literal["error", "warning"] = "error"
    on_by_default: bool = True
    seen_on: str = ""
    """The framework and version on which the fault was seen, unless it is wfengine."""
    check: Callable[[Facts], Iterable[Fault]] | None = None
    blames_caller: bool = True
    """A fault that shows only through another file's call is reported at that call."""


@functools.cache
def all_rules() -> Mapping[str, Rule]:
    """Every rule by its code, in order."""
    modules = pkgutil.walk_packages(__path__, f"{__name__}.")
    names = [each.name for each in modules if not each.ispkg and ".queries." not in each.name]
    rules = [importlib.import_module(name).RULE for name in names]
    return {rule.code: rule for rule in sorted(rules)}


def help_of(finding: Finding) -> str:
    return finding.help or all_rules()[finding.code].help
