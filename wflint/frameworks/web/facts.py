"""What happened in an evaluation."""

from collections.abc import Iterator
from pathlib import Path

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.serving import Workers
from wflint.frameworks.web.servers import Started


def facts(vm: Interpreter) -> Iterator[Fact]:
    for place, application, count in vm.noted(Started):
        if vm.is_own(place):
            module = application.partition(":")[0]
            path = module and vm.program.resolve(str(place.at.file.path), module)
            yield Workers(where(vm, place), count, Path(path) if path else None)
