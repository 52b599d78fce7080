"""What happened in an evaluation."""

from collections.abc import Iterator
from pathlib import Path

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.serving import SomeWorkers, Workers
from wflint.frameworks.web.servers import Started, WorkersAskedFor


def facts(vm: Interpreter) -> Iterator[Fact]:
    for place, application, count in vm.noted(Started):
        if vm.is_own(place):
            module = application.partition(":")[0]
            path = module and vm.program.resolve(str(place.at.file.path), module)
            yield Workers(where(vm, place), count, Path(path) if path else None)
    for place, number in vm.noted(WorkersAskedFor):
        if vm.is_own(place):
            yield SomeWorkers(where(vm, place), number.reason)
