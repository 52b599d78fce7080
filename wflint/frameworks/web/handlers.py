"""Tells which host calls a root, and when."""

from collections.abc import Iterable
from typing import NamedTuple

from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Class
from wflint.evaluate.functions import CALLEE, DEFINED_CLASS, Closure
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native
from wflint.evaluate.types import declared
from wflint.evaluate.values import External, Unknown, Value
from wflint.facts.values import Role
from wflint.source import syntax


class Hosting(NamedTuple):
    host: str = ""
    role: Role = ""


_OF_A_FACTORY = Hosting("", "startup")
"""A function that makes the application, or is given it to add routes to."""

APPLICATIONS = {
    "aiohttp": "Application",
    "fastapi": "FastAPI",
    "flask": "Flask",
    "quart": "Quart",
    "starlette": "Starlette",
}
ROUTES = frozenset({"api_route", "delete", "get", "patch", "post", "put", "route", "websocket"})

_HOSTS = {
    **{name: name for name in ("aiohttp", "chainlit", "django", "fastapi", "flask", "gradio")},
    **{name: name for name in ("litestar", "quart", "sanic", "starlette", "streamlit", "tornado")},
    **dict.fromkeys(("adrf", "channels", "ninja", "rest_framework"), "django"),
    **dict.fromkeys(("flask_restful", "flask_restx", "flask_socketio"), "flask"),
}
_REQUEST_DECORATORS = ROUTES | {
    *("before_request", "middleware", "on", "websocket_route"),
    *("action", "api_view", "csrf_exempt", "login_required"),
    *("require_GET", "require_POST", "require_http_methods"),
    *("action_callback", "on_chat_resume", "on_chat_start", "on_message", "on_settings_update"),
    *("dialog", "fragment"),
}
_OTHER_HANDLERS = {
    "nicegui": ("page",),
    "slack_bolt": ("action", "command", "event", "message", "shortcut", "view"),
    "socketio": ("event", "on"),
}
"""By package, the decorators of hosts of which nothing more is known."""
_STARTUP_DECORATORS = frozenset(
    {"before_first_request", "before_server_start", "before_serving", "on_app_startup", "on_event"}
)
_REQUESTS = frozenset({"HTTPConnection", "HttpRequest", "Request", "WebSocket"})
_HTTP_VIEWS = ("RequestHandler", "Resource", "View", "ViewSet")
_SOCKETS = ("Consumer", "Endpoint", "WebSocketHandler")
_VIEWS = (*_HTTP_VIEWS, *_SOCKETS, "Controller", "Middleware")
_VIEW_METHODS = ROUTES | {
    *("connect", "on_message", "on_receive", "receive", "receive_json"),
    *("create", "destroy", "list", "partial_update", "retrieve", "update"),
    *("dispatch", "form_valid", "perform_create", "perform_update"),
}
_MIDDLEWARE = ("before_request", "middleware")
_WIDGETS = frozenset(
    {"button", "chat_input", "chat_message", "form", "session_state", "text_area", "text_input"}
)


def host_of(qualified_name: str) -> str:
    """Empty for a name of any other package."""
    return _HOSTS.get(qualified_name.partition(".")[0], "")


def note_hosting(vm: Interpreter, function: Closure, hosting: Hosting) -> None:
    """For a function that is handed to its host."""
    vm.memo[Hosting, function.node.at] = hosting


def hosting_of_root(vm: Interpreter) -> Hosting:
    root = vm.stack.root
    if root.is_hosted:
        return Hosting()
    if closure := closure_of(root.function):
        return hosting_of(vm, closure)
    is_the_script = root.function is None and root.at.file is vm.entry_site.file
    return _of_page(vm, vm.program.parsed(str(root.at.file.path))) if is_the_script else Hosting()


def hosting_of(vm: Interpreter, function: Closure) -> Hosting:
    key = Hosting, function.node.at
    if key not in vm.memo:
        vm.memo[key] = Hosting()  # Reading an annotation may run code that asks again.
        outermost = closure_of(function.decorated) or function
        vm.memo[key] = (
            _by_decorators([*function.decorators, *outermost.decorators])
            or _by_class(function)
            or _by_parameters(vm, function)
            or _by_surroundings(vm, function)
        )
    hosting: Hosting = vm.memo[key]
    return hosting


def is_of_an_http_view(vm: Interpreter, method: Closure) -> bool:
    """Unlike the class of a socket, that of a view is made anew for each request."""
    if method.node.name in ROUTES:
        return _by_class(method) is not None
    is_of_a_view = any(name.endswith(_HTTP_VIEWS) for name in _hosts_bases(method))
    return is_of_a_view and hosting_of(vm, method).role == "request"


def is_made_for_a_client(cls: Value) -> bool:
    """A host makes an instance of it for each connection."""
    bases = cls.ancestors if isinstance(cls, Class) else ()
    names = (each.qualified_name for each in bases if isinstance(each, Unknown))
    return any(host_of(name) and name.endswith(_SOCKETS) for name in names)


def is_middleware(function: Closure) -> bool:
    """Whether its host calls it in each request, before the handler."""
    if function.node.name == "dispatch":
        return any(name.endswith("Middleware") for name in _hosts_bases(function))
    return any(host_of(name) and _last_name(name) in _MIDDLEWARE for name in function.decorators)


def _last_name(qualified_name: str) -> str:
    return qualified_name.removesuffix("()").rpartition(".")[2]


def _by_decorators(names: Iterable[str]) -> Hosting | None:
    for name in names:
        host, last = host_of(name), _last_name(name)
        if host and last in _STARTUP_DECORATORS:
            return Hosting(host, "startup")
        if host and last in _REQUEST_DECORATORS:
            return Hosting(host, "request")
        is_a_client = "Client()" in name
        if last in _OTHER_HANDLERS.get(package := name.partition(".")[0], ()) and not is_a_client:
            return Hosting(package, "request")
        if name.startswith(".") and name.endswith("()") and last in ROUTES:
            return Hosting("web", "request")  # On an application that is passed in.
    return None


def _by_class(function: Closure) -> Hosting | None:
    for name in _hosts_bases(function) if function.node.name in _VIEW_METHODS else ():
        if name.endswith(_VIEWS):
            return Hosting(host_of(name), "request")
    return None


def _hosts_bases(method: Closure) -> list[str]:
    cls = method.home.slots.get(DEFINED_CLASS)
    bases = cls.ancestors if isinstance(cls, Class) else ()
    return [e.qualified_name for e in bases if isinstance(e, Unknown) and host_of(e.qualified_name)]


def imports(module: syntax.Module, package: str) -> bool:
    found = (each.module for each in module.parts if isinstance(each, syntax.Import))
    return package in found


def imports_a_host(module: syntax.Module) -> bool:
    return any(host_of(each.module) for each in module.parts if isinstance(each, syntax.Import))


def _by_parameters(vm: Interpreter, function: Closure) -> Hosting | None:
    for parameter in function.node.parameters:
        kind = declared(vm, parameter.annotation, function.home).kind
        if isinstance(kind, External | Native) and (host := host_of(kind.name)):
            if _last_name(kind.name) in _REQUESTS:
                return Hosting(host, "request")
            if _last_name(kind.name) in APPLICATIONS.values() and function.node.is_generator:
                return Hosting(host, "startup")
    return None


def _by_surroundings(vm: Interpreter, function: Closure) -> Hosting:
    outer = function.home.find(CALLEE)
    if isinstance(outer, Closure):
        around = hosting_of(vm, outer)
        return Hosting() if around == _OF_A_FACTORY else around
    if not function.node.usage.read.isdisjoint(("FastAPI", "Flask", "Quart", "Starlette")):
        return _OF_A_FACTORY
    page = _of_page(vm, function.home.source)
    return page if not _WIDGETS.isdisjoint(function.node.usage.read) else Hosting()


def _of_page(vm: Interpreter, module: syntax.Module) -> Hosting:
    """A file that takes only its secrets or its cache from Streamlit is no page."""
    key = _of_page, module.file
    if key not in vm.memo:
        is_page = imports(module, "streamlit") and not _WIDGETS.isdisjoint(module.usage.read)
        vm.memo[key] = Hosting("streamlit", "request") if is_page else Hosting()
    hosting: Hosting = vm.memo[key]
    return hosting
