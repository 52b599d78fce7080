"""Which file describes a workflow that one file's function makes for another.

Every handler may call `get_graph()`, and each would then run all of the graph's nodes. If a call
gives a function nothing to go by, it makes what it makes when its own file runs it.
"""

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Frame, Place
from wflint.evaluate.values import Unknown
from wflint.source.file import Site
from wflint.source.imports import CHANGES_AN_IMPORT


def note_arguments(vm: Interpreter, frame: Frame) -> None:
    """For a call that is about to be run, of a function that reaches a workflow."""
    if frame.function.at.file is not vm.entry_site.file:
        calls = _calls_given_nothing(vm)
        # A loop may make the same call again, with other arguments.
        calls[frame.callers] = calls.get(frame.callers, True) and _is_given_nothing(vm, frame)


def note_changed_module(vm: Interpreter) -> None:
    """From here on, a function may go by a value that its own file never sees."""
    vm.memo[note_changed_module] = True


def is_described_here(vm: Interpreter, place: Place) -> bool:
    """Whether what is made at a place may differ from all that other files describe."""
    calls, way = _calls_given_nothing(vm), (*place.callers, place.at)
    own = [depth for depth, site in enumerate(way) if site.file is vm.entry_site.file]
    if not own:
        return vm.is_own(place)
    return not any(calls.get(way[:depth]) for depth in range(own[-1] + 1, len(way)))


def _calls_given_nothing(vm: Interpreter) -> dict[tuple[Site, ...], bool]:
    calls: dict[tuple[Site, ...], bool] = vm.memo.setdefault(_calls_given_nothing, {})
    return calls


def _is_given_nothing(vm: Interpreter, frame: Frame) -> bool:
    function, scope = frame.function, frame.scope
    # A script finds each variable as its module left it, where a function allows for any value.
    if vm.stack.root.function is None and scope.source.usage.rebound:
        return False
    if scope.parent is not scope.module or function.name not in scope.module.slots:
        return False
    # Its own file may call it with known arguments, and then never runs it without them.
    if function.parameters and function.name in scope.source.usage.read:
        return False
    # It may go by a registry, which another module's body fills and its own file never sees.
    if note_changed_module in vm.memo or vm.program.users(CHANGES_AN_IMPORT):
        return False
    given = (scope.slots[each.name] for each in function.parameters)
    are_unknown = all(type(each) is Unknown and not each.objects() for each in given)
    return are_unknown and vm.program.is_checked(str(function.at.file.path))
