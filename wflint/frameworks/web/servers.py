"""Starting a server."""

from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.pausing import unconditional_place

TABLE = Table()


class Started(NamedTuple):
    place: Place
    application: str
    workers: int


class WorkersAskedFor(NamedTuple):
    place: Place
    number: Unknown


@TABLE.handles("granian.Granian", "uvicorn.run", "uvicorn.main.run")
def _serve(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    application = next(iter(given), options.get("app", options.get("target")))
    workers = vm.paths.known.refine(options.get("workers"))
    # With `reload`, there is one worker whatever is asked for.
    if isinstance(workers, int) and workers > 1 and not options.get("reload"):
        place = unconditional_place(vm, call.sites.get("workers", call.at))
        name = application if isinstance(application, str) else ""
        vm.events.append(Started(place, name, workers))
    elif isinstance(workers, Unknown) and options.get("reload") is not True:
        vm.events.append(WorkersAskedFor(unconditional_place(vm, call.at), workers))
    return vm.unknown(call.whole, "is a server")
