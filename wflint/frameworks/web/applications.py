"""The application object, and what it keeps for the whole process."""

from wflint.evaluate import lasting
from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.library.context_managers import ManagerFactory
from wflint.evaluate.native import Native, Table
from wflint.evaluate.reachable import contents
from wflint.evaluate.sources import PARAMETER, Access, Source
from wflint.evaluate.values import MISSING, Unknown, Value, source_of
from wflint.frameworks.web.handlers import APPLICATIONS, Hosting, host_of, note_hosting
from wflint.source.file import Site

TABLE = Table()

_MAPPINGS = ("config", "extensions", "state")


def application(at: Site, package: str, name: str) -> Unknown:
    """It is named as an attribute of the package, which makes it a store like any other."""
    made = Unknown(at, "is the application", hash((package, name)))
    made.access = Access(None, package, (name,))
    return made


class _CurrentApplication(Model):
    __slots__ = ("package",)

    def __init__(self, package: str) -> None:
        self.package = package

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return vm.attribute(application(at, self.package, "current_app"), name, at)

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        if not lasting.store_outside(vm, application(at, self.package, "current_app"), name, value):
            super().assign(vm, name, value, at)


class _CurrentRequest(Model):
    __slots__ = ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        key = self, vm.stack.root.began
        if key not in vm.memo:
            vm.memo[key] = vm.tracked(Source(PARAMETER, at), "is a request", "flask.request")
        return vm.attribute(vm.memo[key], name, at)


def _constructor(package: str, name: str) -> Native:
    def make(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
        hooks = contents(options.get(each) for each in ("lifespan", "on_startup"))
        functions = (each.function if isinstance(each, ManagerFactory) else each for each in hooks)
        for closure in filter(None, map(closure_of, functions)):
            note_hosting(vm, closure, Hosting(package, "startup"))
        return application(call.whole, package, f"{name}()")

    return Native(f"{package}.{name}", make)


for _package, _name in APPLICATIONS.items():
    _module = "aiohttp.web" if _package == "aiohttp" else _package
    TABLE[f"{_module}.{_name}"] = _constructor(_package, _name)
TABLE["starlette.applications.Starlette"] = TABLE["starlette.Starlette"]
for _package in ("flask", "quart"):
    TABLE[f"{_package}.current_app"] = _CurrentApplication(_package)
    TABLE[f"{_package}.request"] = _CurrentRequest()


def _mapping_of(method: Unknown) -> Unknown | None:
    """The `app.config` or the like that this is a method of."""
    access = method.access
    if access is None or len(access.steps) < 2 or access.steps[-2] not in _MAPPINGS:
        return None
    mapping = method.derive("mapping")
    mapping.access = access._replace(steps=access.steps[:-1])
    return mapping


def _get_stored(vm: Interpreter, call: Call, method: Unknown) -> Value:
    mapping = _mapping_of(method) if call.positional else None
    return lasting.stored_outside(vm, mapping, call.positional[0]) if mapping else MISSING


def _update_stored(vm: Interpreter, call: Call, method: Unknown) -> Value:
    mapping = _mapping_of(method) if host_of(method.qualified_name) else None
    if mapping is None or call.more_named or call.positional:
        return MISSING
    kept = [lasting.store_outside(vm, mapping, *each) for each in call.named.items()]
    return None if any(kept) else MISSING


def _yielded_by_a_lifespan(vm: Interpreter, call: Call, state: Unknown) -> Value:
    """The mapping that a lifespan yields becomes the `state` of each request."""
    name = call.positional[0]
    naming = set(vm.program.users(str(name)))
    for lifespan in vm.program.users("asynccontextmanager"):
        for yielded in lasting.started_up(vm, lifespan) if lifespan in naming else ():
            if isinstance(yielded, Dict) and name in yielded.slots:
                return yielded.slots[name]
    return MISSING


def _parse_body(vm: Interpreter, call: Call, function: Unknown) -> Value:
    body = next(iter(call.positional), None)
    source = source_of(body)
    if function.qualified_name != "json.loads" or source is None or source.kind != PARAMETER:
        return MISSING
    vm.risks += 1
    return vm.tracked(Source(PARAMETER, call.whole), "is what a client sent")


TABLE.update({"*.get": _get_stored, "*.state[]": _yielded_by_a_lifespan, "*.loads": _parse_body})


def _receive_text(vm: Interpreter, call: Call, method: Unknown) -> Value:
    if not host_of(method.qualified_name):
        return MISSING
    vm.call_unknown(method, call)
    return vm.tracked(Source(PARAMETER, call.whole), "is what a client sent", "builtins.str()")


def _send_as_json(vm: Interpreter, call: Call, sender: Unknown) -> Value:
    """These encode nothing but plain data, unlike what a FastAPI handler returns."""
    name = sender.qualified_name
    content = next(iter(call.positional), call.named.get("content", call.named.get("data")))
    is_plain = call.named.keys() <= {"content", "data", "status_code"} and len(call.positional) < 2
    if (
        host_of(name) not in ("fastapi", "starlette")
        or not is_plain
        or not any(map(_is_a_result, contents([content])))
    ):
        return MISSING
    text = vm.call(vm.external("json.dumps", call.at), call.with_arguments(content))
    return vm.call_unknown(sender, call.with_arguments(text))


def _is_a_result(value: Value) -> bool:
    source = source_of(value)
    return source is not None and source.kind == "result"


TABLE.update(dict.fromkeys(("*.JSONResponse", "*.send_json"), _send_as_json))
TABLE["*.receive_text"] = _receive_text
TABLE["*.update"] = _update_stored
