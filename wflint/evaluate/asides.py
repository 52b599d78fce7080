"""Tries a block of code for what it would do, apart from the root that is running."""

import contextlib
from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.state import Root
from wflint.source.file import Site


@contextlib.contextmanager
def aside(vm: Interpreter, at: Site) -> Iterator[None]:
    """What happens meanwhile is only supposed, so it leaves no events."""
    events = len(vm.events)
    with vm.afresh(Root(at, is_hosted=True)):
        yield
    del vm.events[events:]
