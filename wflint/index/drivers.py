"""Finds the functions that may run or build a workflow which they are given."""

from collections.abc import Set

from wflint.index.summary import Summary

# Nearly every function calls one of these, on something of Python's own.
_COMMON = frozenset(name for kind in (dict, list, set, str) for name in dir(kind))


def drivers_in(summary: Summary, methods: Set[str]) -> set[str]:
    """Those that name one of the methods or, within the file, a function that does.

    The name of a class stands for its special methods.
    """
    drivers: set[str] = set()
    functions = [each for each in summary["definitions"] if each["kind"] == "function"]
    found = [each for each in functions if not methods.isdisjoint(each["attributes"])]
    while new := {_called_as(each["name"], each["owner"]) for each in found} - drivers - _COMMON:
        drivers |= new
        found = [
            each
            for each in functions
            if not new.isdisjoint(each["uses"]) or not new.isdisjoint(each["attributes"])
        ]
    return drivers


def _called_as(name: str, owner: str) -> str:
    return owner if owner and name.endswith("__") else name
