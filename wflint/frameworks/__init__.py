"""Front ends on the evaluator, one folder each.

A front end's `__init__` names its `PACKAGES`. Its `table` says what their names do, and which of
them make a definition a root. Its `facts` says what happened in an evaluation.
"""

import functools
import importlib
import pkgutil
from collections.abc import Mapping
from types import ModuleType


@functools.cache
def front_ends() -> Mapping[str, tuple[str, ...]]:
    """The packages of each front end, by its name."""
    names = sorted(each.name for each in pkgutil.iter_modules(__path__) if each.ispkg)
    return {name: importlib.import_module(f"{__name__}.{name}").PACKAGES for name in names}


def distributions(front_end: str) -> tuple[str, ...]:
    """For each of a framework's packages, the name that installs it, which is mostly its own."""
    module = importlib.import_module(f"{__name__}.{front_end}")
    names: tuple[str, ...] = getattr(module, "DISTRIBUTIONS", module.PACKAGES)
    return names


def load(front_end: str, part: str) -> ModuleType:
    """A part is imported only for a project that uses the framework."""
    return importlib.import_module(f"{__name__}.{front_end}.{part}")
