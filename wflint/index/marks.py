"""What the index knows of a name or a value, which is a set of marks.

- `HOLDS`: it may be, hold or come from something that a root name made.
- `COUNTS`: the same, and any use of it counts, since its front end names no methods.
- `OPTION`: it may be or hold an option of a run.
- `RUNS`: calling it reaches a root name. The other marks are then those of its result.
- `CALLBACK`: it is a variable that may be or hold a function that runs.
- A class: it *carries* that class, as the class itself or an instance. Some member has marks of its
  own, which count only for code that names the member.
"""

from collections import defaultdict
from collections.abc import Set
from typing import TypeAlias

from wflint.index.names import Global
from wflint.index.summary import UNNAMED, Definition, Store

HOLDS = Global("", "holds")
RUNS = Global("", "runs")
OPTION = Global("", "option")
COUNTS = Global("", "counts")
CALLBACK = Global("", "callback")
PART = Global("", "part")
"""Of a use that is itself the name of a part or the key of an option. It is never passed on."""
NO_CLASSES = frozenset({HOLDS, RUNS, OPTION, COUNTS, CALLBACK, PART})
Marks: TypeAlias = set[Global]
# What may be of more classes than this is generic code, through which every class would spread.
_MAX_MARKS = 16


def grow(table: dict[str, Marks], name: str, marks: Marks) -> bool:
    known = table.get(name, set())
    if COUNTS in known or marks <= known:
        return False
    if COUNTS in marks:
        table[name] = {HOLDS, COUNTS}  # No mark adds to that.
    elif len(marks | known) <= _MAX_MARKS:
        table[name] = marks | known
    else:
        table[name] = (marks & NO_CLASSES) | known
    return table[name] != known


def as_callee(marks: Marks, *, is_whole: bool) -> Marks:
    """A variable's callback is not called by the use of an attribute, as in `app.get(...)`."""
    if CALLBACK not in marks:
        return marks
    return marks | {RUNS} if is_whole else marks - {CALLBACK}


def unless_called(marks: Marks, use: str, definition: Definition) -> Marks:
    """Most code that reads a registry of callbacks, or names a class as a type, calls none."""
    called = definition["called"]
    may_call = CALLBACK not in marks or UNNAMED in called or use.rpartition(".")[2] in called
    return marks if may_call else marks - {RUNS}


def as_value(marks: Marks, use: str, taken: set[str]) -> Marks:
    """A reaching function that is handed on may be called by whoever gets it."""
    return marks | {HOLDS, CALLBACK} if RUNS in marks and use.rpartition(".")[2] in taken else marks


def as_bound_method(marks: Marks, use: str, run_methods: Set[str]) -> Marks:
    """For a use that is not called. `run = graph.invoke` runs the graph for whoever calls that."""
    return marks | {CALLBACK} if HOLDS in marks and is_call(use, run_methods) else marks


def is_call(use: str, methods: Set[str]) -> bool:
    _, dot, last = use.rpartition(".")
    return bool(dot) and last in methods


def stored_by(
    store: Store,
    values: dict[str, Marks],
    of_locals: dict[str, Marks],
    results: Set[str] = frozenset(),
) -> Marks:
    """`results` are the methods that return nothing of what their receiver holds."""
    sources = [use for use in store["sources"] if not is_call(use, results)]
    return set[Global]().union(
        *(values.get(use, ()) for use in sources),
        *(of_locals.get(use.partition(".")[0], ()) for use in sources),
    )


def through_locals(
    definition: Definition, marks_of: dict[str, Marks], results: Set[str] = frozenset()
) -> dict[str, Marks]:
    of_locals: dict[str, Marks] = {}
    takers = defaultdict(list)
    for local, sources in definition["flows"].items():
        for use in sources:
            if not is_call(use, results):
                takers[use.partition(".")[0]].append(local)
            if use in marks_of:
                grow(of_locals, local, marks_of[use])
    pending = list(of_locals)
    while pending:
        source = pending.pop()
        pending += [each for each in takers[source] if grow(of_locals, each, of_locals[source])]
    return of_locals
