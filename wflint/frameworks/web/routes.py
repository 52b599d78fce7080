"""Functions that are handed to a host by a call, rather than by a decorator."""

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import Callback, callbacks, closure_of, under_unknown_decorator
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.values import MISSING, External, Unknown, Value
from wflint.frameworks.web.handlers import ROUTES, Hosting, host_of, note_hosting

TABLE = Table()

_ROUTE_MAKERS = (
    *("django.urls.path", "django.urls.re_path"),
    *("fastapi.routing.APIRoute", "starlette.routing.Route", "starlette.routing.WebSocketRoute"),
    *("aiohttp.web.get", "aiohttp.web.post"),
)
_ROUTE_METHODS = (
    *("add_api_route", "add_api_websocket_route", "add_route", "add_websocket_route"),
    *("add_get", "add_post", "add_url_rule"),
)


def register(vm: Interpreter, call: Call, hosting: Hosting) -> bool:
    """Whether any function of the project's is among the arguments."""
    functions = [(each, closure) for each in call.values if (closure := closure_of(each))]
    for function, closure in functions:
        note_hosting(vm, closure, hosting)
        # Only the file that makes an object knows what its methods are run with.
        sites = (call.at, *vm.callers) if isinstance(function, Method) else (call.at,)
        if any(site.file is vm.entry_site.file for site in sites):
            callbacks(vm).append(Callback(function, call.at))
    return bool(functions)


def _route_maker(name: str) -> Native:
    def make(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
        register(vm, call, Hosting(host_of(name), "request"))
        return vm.unknown(call.whole, "is a route")

    return Native(name, make)


def _add_route(vm: Interpreter, call: Call, method: Unknown) -> Value:
    hosting = Hosting(host_of(method.qualified_name) or "web", "request")
    return None if register(vm, call, hosting) else MISSING


def _apply_route(vm: Interpreter, call: Call, route: Unknown) -> Value:
    """A route's decorator, which may also be called as in `router.post("/")(self.answer)`."""
    function, host = next(iter(call.positional), None), host_of(route.qualified_name)
    if closure_of(function) is None:
        return MISSING
    if host and call.at is not call.whole:  # A function under `@` is a root of its own file.
        register(vm, call, Hosting(host, "request"))
    handler = under_unknown_decorator(vm, route, function, call.at)
    handler.may_cache = not host
    return handler


def _add_event_handler(vm: Interpreter, call: Call, method: Unknown) -> Value:
    host = host_of(method.qualified_name)
    return None if host and register(vm, call, Hosting(host, "startup")) else MISSING


def _talk_to_the_client(vm: Interpreter, call: Call, method: Unknown) -> Value:
    """These methods of a socket's base class leave the project's attributes as they are."""
    name = method.qualified_name
    if not name.rpartition(".")[2].startswith(("accept", "close", "send", "write")):
        return MISSING
    return vm.call_unknown(External(call.at, name), call)


TABLE.update(dict.fromkeys(("channels.generic.*", "tornado.websocket.*"), _talk_to_the_client))
TABLE.update({name: _route_maker(name) for name in _ROUTE_MAKERS})
TABLE.update({f"*.{name}": _add_route for name in _ROUTE_METHODS})
TABLE.update({f"*.{name}()": _apply_route for name in ROUTES})
TABLE["*.add_event_handler"] = _add_event_handler
