"""Works out which definitions reach a root name, as summaries come in.

What is known of a value is a set of marks. `REACHES` says that it comes from a root name. A class
among the marks says that the value *carries* it: it may be that class or an instance, and some
member has marks of its own, which count only for code that names the member. `REACHES` makes all
other marks needless. Marks only ever grow, so the order of the work does not change the result.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import TypeAlias

from wflint.index.names import Global, Meaning, Names, Vocabulary
from wflint.index.summary import RESULT, UNNAMED, Definition, Store, Summary

REACHES = Global("", "<reaches>")
Marks: TypeAlias = set[Global]
_Key: TypeAlias = tuple[str, int]
"""A file, and the position of a definition in its summary."""
_BASE = "<base>"
"""The member that stands for all that a class inherits from outside the project."""


class Reach:
    def __init__(self, names: Names, vocabulary: Vocabulary) -> None:
        self._names = names
        self._vocabulary = vocabulary
        self.summaries: dict[str, Summary] = {}
        self.marked: dict[_Key, Marks] = {}
        """The marks of all that each definition uses."""
        self.globals: dict[str, dict[str, Marks]] = defaultdict(dict)
        self.shared: dict[str, dict[str, Marks]] = defaultdict(dict)
        """Attributes such as `app.state.graph`: by name, then by the name of what holds them."""
        self.wanted: set[str] = set()
        """Files that are needed, though no word in them may show it."""
        self._members: dict[Global, dict[str, Marks]] = defaultdict(dict)
        self._bases: dict[Global, set[Global]] = defaultdict(set)
        self._meanings: dict[tuple[str, str], tuple[set[Meaning], set[str]]] = {}
        self._looked_into: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._readers: dict[Hashable, set[_Key]] = defaultdict(set)
        self._pending: dict[_Key, None] = {}
        self._current: _Key = ("", 0)

    def add(self, path: str, summary: Summary) -> None:
        self.summaries[path] = summary
        self._names.add(path, summary)
        for key in self._looked_into.pop(path, ()):
            self._meanings.pop(key, None)
        self._changed(path)
        for position, definition in enumerate(summary["definitions"]):
            self._pending[path, position] = None
            for attribute in definition["attributes"]:
                self._readers["attribute", attribute].add((path, position))

    def start_again(self) -> None:
        """For when there are new root names."""
        for path, summary in self.summaries.items():
            self._pending.update({(path, n): None for n in range(len(summary["definitions"]))})

    def settle(self) -> None:
        while self._pending:
            batch, self._pending = self._pending, {}
            for self._current in batch:
                self._pending.pop(self._current, None)
                path, position = self._current
                self._visit(path, self.summaries[path]["definitions"][position])

    def _visit(self, path: str, definition: Definition) -> None:
        name, attributes = definition["name"], set(definition["attributes"])
        owner = Global(path, definition["owner"]) if definition["owner"] else None
        if definition["kind"] == "class":
            self._inherit(Global(path, name), definition)
        marks_of = {}
        for use in definition["uses"]:
            if marks := self._of_use(path, use, owner, attributes):
                marks_of[use] = self._with_members(marks, attributes)
        for attribute in attributes & self.shared.keys():
            for holder, marks in self.shared[attribute].items():
                if holder in attributes or holder in _heads(definition):
                    marks = self._with_members(marks, attributes)
                    marks_of[f"<{holder}.{attribute}>"] = marks
                    for use in _mentioning(definition, attribute):
                        marks_of[use] = marks | marks_of.get(use, set())
        if not marks_of:
            return
        self.marked[self._current] = marks = set().union(*marks_of.values())
        if self.summaries[path]["problem"]:
            return
        of_locals = _through_locals(definition, marks_of)
        if definition["kind"] == "function":
            gives = of_locals.get(RESULT, set()) | (marks & {REACHES})
            self._define(path, owner, name, gives)
        for store in definition["stores"]:
            stored = set[Global]().union(
                *(marks_of.get(use, ()) for use in store["sources"]),
                *(of_locals.get(use.partition(".")[0], ()) for use in store["sources"]),
            )
            if stored:
                self._store(path, owner, store, stored)

    def _of_use(self, path: str, use: str, owner: Global | None, attributes: set[str]) -> Marks:
        if use[0] == "=":
            return {REACHES} if use[1:] in self._vocabulary.keys else set()
        marks: Marks = set()
        if use[0] == ".":
            for members in self._members_of(owner) if owner else ():
                marks.update(members.get(use.split(".")[1], ()), members.get(_BASE, ()))
            return marks
        for meaning in self._meanings_of(path, use):
            if isinstance(meaning, str):
                roots = self._vocabulary.roots_under(meaning)
                if roots and (
                    self._vocabulary.is_root(meaning) or _may_take(use, roots, attributes)
                ):
                    marks.add(REACHES)
            elif meaning.name:
                self._readers[meaning].add(self._current)
                marks.update(self.globals[meaning.path].get(meaning.name, ()))
            else:  # A module as a whole, of which any attribute may be taken.
                for attribute in attributes:
                    for each in self._meanings_of(meaning.path, attribute):
                        if isinstance(each, str):
                            marks.update([REACHES] if self._vocabulary.is_root(each) else ())
                        else:
                            self._readers[each].add(self._current)
                            marks.update(self.globals[each.path].get(each.name, ()))
        return marks

    def _meanings_of(self, path: str, use: str) -> set[Meaning]:
        if (known := self._meanings.get((path, use))) is None:
            unread: set[str] = set()

            def visit(name: Global) -> None:
                if name.path not in self.summaries:
                    unread.add(name.path)

            known = self._meanings[path, use] = self._names.meanings(path, use, visit), unread
            for each in unread:
                self._looked_into[each].append((path, use))
        for each in known[1]:
            self._readers[each].add(self._current)
        return known[0]

    def _with_members(self, marks: Marks, attributes: set[str]) -> Marks:
        """Adds the marks of those members of carried classes that are named."""
        marks, pending = set(marks), list(marks - {REACHES})
        while pending and REACHES not in marks:
            for members in self._members_of(pending.pop()):
                for name in attributes & members.keys():
                    pending += members[name] - marks - {REACHES}
                    marks |= members[name]
        return marks

    def _members_of(self, kind: Global) -> Iterator[dict[str, Marks]]:
        return (self._members[each] for each in self._with_ancestors(kind))

    def _with_ancestors(self, kind: Global) -> list[Global]:
        family = [kind]
        for each in family:
            self._readers["members", each].add(self._current)
            family += self._bases[each].difference(family)
        return family

    def _inherit(self, kind: Global, header: Definition) -> None:
        for base in header["bases"]:
            for meaning in self._meanings_of(kind.path, base):
                if isinstance(meaning, str):
                    if self._vocabulary.is_root(meaning):
                        self._mark_member(kind, _BASE, {REACHES})
                elif meaning not in self._bases[kind]:
                    self._bases[kind].add(meaning)
                    self._changed(("members", kind))
        marks: Marks = set()
        for use in header["uses"]:
            marks |= self._of_use(kind.path, use, None, set()) & {REACHES}
        if any(self._members_of(kind)):
            marks.add(kind)
        self._mark_global(kind, marks)
        if header["owner"]:
            self._mark_member(Global(kind.path, header["owner"]), kind.name, marks)

    def _define(self, path: str, owner: Global | None, name: str, marks: Marks) -> None:
        if owner is None:
            self._mark_global(Global(path, name), marks)
        elif name.startswith("__") and name.endswith("__"):  # It is called without being named.
            self._mark_member(owner, name, marks)
            self._mark_global(owner, marks)
        else:  # A base class may use what only its subclass defines.
            for kind in self._with_ancestors(owner) if marks else ():
                self._mark_member(kind, name, marks)

    def _store(self, path: str, owner: Global | None, store: Store, marks: Marks) -> None:
        how, target = store["how"], store["target"]
        *holders, name = target.split(".")
        if holders == [""]:
            if owner:
                self._define(path, owner, name, marks)
            return
        if holders[:1] not in ([""], [UNNAMED]) and how != "key":
            for meaning in self._meanings_of(path, target):
                if isinstance(meaning, Global) and meaning.name == name or not holders:
                    if isinstance(meaning, Global) and meaning.name:
                        self._mark_global(meaning, marks)
        if len(holders) > (1 if how == "item" else 0):
            holder = holders[-1]
            if holder != UNNAMED and _grow(self.shared[name], holder, marks):
                self._changed(("attribute", name))

    def _mark_global(self, name: Global, marks: Marks) -> None:
        if name.name and _grow(self.globals[name.path], name.name, marks):
            self.wanted.add(name.path)
            self._changed(name)

    def _mark_member(self, kind: Global, name: str, marks: Marks) -> None:
        if _grow(self._members[kind], name, marks):
            self.wanted.add(kind.path)
            self._changed(("members", kind))

    def _changed(self, what: Hashable) -> None:
        self._pending.update(dict.fromkeys(self._readers.get(what, ())))


def _grow(table: dict[str, Marks], name: str, marks: Marks) -> bool:
    known = table.get(name, set())
    if REACHES in known or marks <= known:
        return False
    table[name] = {REACHES} if REACHES in marks else marks | known
    return True


def _may_take(use: str, roots: Iterable[str], attributes: set[str]) -> bool:
    """Whether a framework's module that is passed on whole could be asked for a root name."""
    return "." not in use and not attributes.isdisjoint(roots)


def _heads(definition: Definition) -> set[str]:
    return {use.partition(".")[0] for use in definition["uses"]}


def _mentioning(definition: Definition, attribute: str) -> set[str]:
    """The uses by which a shared attribute may get into a local or a store."""
    sources = (*definition["flows"].values(), *(each["sources"] for each in definition["stores"]))
    return {use for uses in sources for use in uses if attribute in use.split(".")[1:]}


def _through_locals(definition: Definition, marks_of: dict[str, Marks]) -> dict[str, Marks]:
    of_locals: dict[str, Marks] = {}
    takers = defaultdict(list)
    for local, sources in definition["flows"].items():
        for use in sources:
            takers[use.partition(".")[0]].append(local)
            if use in marks_of:
                _grow(of_locals, local, marks_of[use])
    pending = list(of_locals)
    while pending:
        source = pending.pop()
        pending += [each for each in takers[source] if _grow(of_locals, each, of_locals[source])]
    return of_locals
