"""One module a rule. Each defines `RULE`, which is all that it takes to register it."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from wflint.evaluate.faults import Fault
    from wflint.evaluate.interpreter import Interpreter


class Rule(NamedTuple):
    """A rule's identity and the text of its page.

    Rules that `commit()` enforces have no `check`: `wfengine.shape` finds those faults.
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
    check: "Callable[[Interpreter], Iterable[Fault]] | None" = None


@functools.cache
def all_rules() -> Mapping[str, Rule]:
    """Every rule by its code, in order."""
    modules = pkgutil.walk_packages(__path__, f"{__name__}.")
    rules = [importlib.import_module(module.name).RULE for module in modules if not module.ispkg]
    return {rule.code: rule for rule in sorted(rules)}
