"""The ways in which a handler has a function called: later, in a thread, or on a loop."""

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.functions import Awaitable, Partial, awaited, never_run
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.uses import is_of_a_stream
from wflint.evaluate.values import MISSING, Unknown, Value
from wflint.frameworks import concurrency
from wflint.frameworks.web.handlers import host_of

TABLE = Table()

_IN_A_THREAD: Native = concurrency.TABLE["asyncio.to_thread"]

for _name in ("fastapi.concurrency.run_in_threadpool", "starlette.concurrency.run_in_threadpool"):
    TABLE[_name] = _IN_A_THREAD


@TABLE.handles("asgiref.sync.sync_to_async", "asyncer.asyncify", "chainlit.make_async")
def _make_async(vm: Interpreter, call: Call, function: Value, /, **options: Value) -> Value:
    is_a_method = (closure := closure_of(function)) and closure.home.annotations is not None
    return function if is_a_method else Partial(_IN_A_THREAD, call.with_arguments(function))


@TABLE.handles("asgiref.sync.async_to_sync")
def _make_sync(vm: Interpreter, call: Call, function: Value, /, **options: Value) -> Value:
    return Partial(Native("async_to_sync", _call_and_wait), call.with_arguments(function))


def _call_and_wait(
    vm: Interpreter, call: Call, function: Value, /, *given: Value, **named: Value
) -> Value:
    return awaited(vm.call(function, call._replace(positional=given, sites={})))


@TABLE.handles("flask.stream_with_context", "quart.stream_with_context")
def _unchanged(vm: Interpreter, call: Call, value: Value, /) -> Value:
    return value


def _add_task(vm: Interpreter, call: Call, method: Unknown) -> Value:
    if not (host_of(method.qualified_name) and call.positional):
        return MISSING
    start = len(vm.events)
    left = awaited(awaited(vm.call(_IN_A_THREAD, call)))
    closure = closure_of(call.positional[0])
    if closure.node.is_generator if closure else is_of_a_stream(left):
        never_run(vm).extend(vm.events[start:])
    return None


def _run_until_complete(vm: Interpreter, call: Call, method: Unknown) -> Value:
    main = next(iter(call.positional), None)
    return awaited(main) if isinstance(main, Awaitable) else MISSING


def _run_in_executor(vm: Interpreter, call: Call, method: Unknown) -> Value:
    if len(call.positional) < 2 or not method.qualified_name.startswith("asyncio."):
        return MISSING
    _, function, *given = call.positional
    return concurrency.in_a_thread(vm, function, call.with_arguments(*given), has_context=False)


TABLE["*.add_task"] = _add_task
TABLE["*.run_in_executor"] = _run_in_executor
TABLE["*.run_until_complete"] = _run_until_complete
