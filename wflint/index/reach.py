"""Works out which definitions reach a root name, as summaries come in.

Much of an application may hold a workflow, for all that names show. So a definition reaches only
if it uses a root name or something that runs, or names a front end's method beside something that
holds. Marks only ever grow, up to a limit, so the work is done in a fixed order.
"""

from collections import defaultdict
from collections.abc import Iterator

from wflint.facts.values import is_a_test_file
from wflint.index.agenda import Agenda, Key
from wflint.index.bearing import heir_word
from wflint.index.drivers import drivers_in
from wflint.index.marks import (
    CALLBACK,
    COUNTS,
    HOLDS,
    NO_CLASSES,
    OPTION,
    PART,
    RUNS,
    Marks,
    as_bound_method,
    as_callee,
    as_value,
    grow,
    is_call,
    stored_by,
    through_locals,
    unless_called,
)
from wflint.index.names import Global, Meaning, Names, Vocabulary
from wflint.index.summary import ARGUMENTS, INNER, RESULT, UNNAMED, Definition, Store, Summary

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
_BASE = "<base>"
"""The member that stands for all that a class inherits from outside the project."""


class Reach:
    def __init__(self, names: Names, vocabulary: Vocabulary) -> None:
        self._names = names
        self._vocabulary = vocabulary
        self.summaries: dict[str, Summary] = {}
        self.marked: dict[Key, bool] = {}
        """The definitions that use something with marks, and whether each reaches."""
        self.holding: set[Key] = set()
        """Those of them that use something that holds, or that reach."""
        self.stored: dict[Key, set[str]] = defaultdict(set)
        """The targets in which each stores something with marks."""
        self.globals: dict[str, dict[str, Marks]] = defaultdict(dict)
        self.shared: dict[str, dict[str, Marks]] = defaultdict(dict)
        """Attributes such as `app.state.graph`: by name, then by the name of what holds them."""
        self.wanted: set[str] = set()
        """Files that are needed, though no word in them may show it."""
        self._naming: dict[str, set[Key]] = defaultdict(set)
        """By attribute, the definitions that name it."""
        self._drivers: dict[str, set[str]] = defaultdict(set)
        """The names of the functions that run whatever they are given. A test's are by its file."""
        self._members: dict[Global, dict[str, Marks]] = defaultdict(dict)
        self._arguments: dict[str, dict[str, Marks]] = defaultdict(dict)
        self._bases: dict[Global, set[Global]] = defaultdict(set)
        self._patched: set[str] = set()
        self._has_new_bases = False
        self._families: dict[Global, list[Global]] = {}
        self._by_member: dict[str, set[Global]] = defaultdict(set)
        self._carriers: set[Key] = set()
        """The definitions that use something which carries a class."""
        self._agenda = Agenda(self.summaries)

    def add(self, path: str, summary: Summary) -> None:
        self.summaries[path] = summary
        self._names.add(path, summary)
        self._agenda.changed(path)
        self._agenda.add_file(path)
        self._note_drivers(path, summary)
        for position, definition in enumerate(summary["definitions"]):
            key = path, position
            for attribute in definition["attributes"]:
                self._naming[attribute].add(key)

    def start_again(self) -> None:
        """For when there are new root names."""
        for path, summary in self.summaries.items():
            self._note_drivers(path, summary)
            self._agenda.add_file(path)

    def settle(self) -> None:
        while True:
            for path, position in self._agenda:
                self._visit(path, self.summaries[path]["definitions"][position])
            if not self._has_new_bases:
                return
            self._has_new_bases = False
            self._agenda.add(self._carriers)

    def words(self) -> set[str]:
        """All the names by which a definition can get a mark from another."""
        holders = (holder for each in self.shared.values() for holder in each)
        words = {*self.shared, *holders, *(name for name, of in self._by_member.items() if of)}
        words.update(*self.globals.values(), *self._arguments.values(), *self._drivers.values())
        heirs = self._by_member.get(_BASE, set())
        for kind in {*heirs, *self._bases}:
            if not heirs.isdisjoint(self._ancestors(kind)):
                words.add(heir_word(kind.name))
        return words | self._patched

    def _visit(self, path: str, definition: Definition) -> None:
        name = definition["name"]
        owner = Global(path, definition["owner"]) if definition["owner"] else None
        if definition["kind"] == "class":
            self._inherit(Global(path, name), definition)
        marks_of = self._of_uses(path, owner, definition)
        if definition["kind"] == "function" and not owner:
            self._keep_arguments(path, definition)
        if not marks_of:
            return
        found = set().union(*marks_of.values())
        runs = RUNS in found or COUNTS in found
        if not runs and (HOLDS in found or OPTION in found):
            runs = self._drives(definition)
        # What makes a part may hand it to anything. A test's part is for its own code alone.
        makes_a_part = PART in found and not is_a_test_file(path)
        is_outermost = definition["kind"] == "statement" and HOLDS in found
        self._note(runs or makes_a_part or is_outermost, holds=HOLDS in found)
        if self.summaries[path]["problem"]:
            return
        results = self._vocabulary.run_methods.difference(definition["taken"])
        values = {
            use: as_bound_method(marks, use, self._vocabulary.run_methods) - {RUNS, PART}
            for use, marks in marks_of.items()
            if not is_call(use, results)
        }
        values[INNER] = set().union(*values.values(), [HOLDS, CALLBACK] if runs else [])
        of_locals = through_locals(definition, values, results)
        if definition["kind"] == "function":
            marks = of_locals.get(RESULT, set()) - {CALLBACK}
            self._define(path, owner, name, marks | {RUNS} if runs else marks)
        for store in definition["stores"]:
            if stored := stored_by(store, values, of_locals, results):
                self._store(path, owner, store, stored)

    def _note(self, reaches: bool, *, holds: bool) -> None:
        self.marked[self._agenda.current] = reaches or self.marked.get(self._agenda.current, False)
        if reaches or holds:
            self.holding.add(self._agenda.current)

    def _note_drivers(self, path: str, summary: Summary) -> None:
        drivers = self._drivers[path if is_a_test_file(path) else ""]
        for name in drivers_in(summary, self._vocabulary.run_methods) - drivers:
            drivers.add(name)
            self._agenda.changed(("driver", name))

    def _drives(self, definition: Definition) -> bool:
        """Whether it may run, build or change what it holds, itself or through a helper."""
        targets = (each["target"].rpartition(".") for each in definition["stores"])
        if any(holder and name in self._vocabulary.settable for holder, _, name in targets):
            return True
        named = {*definition["called"], *definition["taken"]}
        if not self._vocabulary.methods.isdisjoint(definition["attributes"]):
            return True
        for name in named:
            self._agenda.reads(("driver", name))
        return any(not self._drivers[of].isdisjoint(named) for of in ("", self._agenda.current[0]))

    def _keep_arguments(self, path: str, function: Definition) -> None:
        """A setter reaches once it is given something that does. Its other callers do not."""
        if not function["stores"]:
            return
        name = Global(path, function["name"])
        self._agenda.reads(("arguments", name))
        if not (marks := self._arguments[path].get(name.name)):
            return
        of_locals = through_locals(function, {ARGUMENTS: marks})
        for store in function["stores"]:
            is_lasting = store["how"] != "argument" and store["target"].count(".") != 1
            if is_lasting and (stored := stored_by(store, {}, of_locals)):
                self._store(path, None, store, stored)
                self._note(COUNTS in stored, holds=HOLDS in stored)

    def _of_uses(self, path: str, owner: Global | None, definition: Definition) -> dict[str, Marks]:
        """The marks of each use that has any."""
        attributes = set(definition["attributes"])
        marks_of = {}
        family = list(filter(None, self._members_of(owner))) if owner else []
        idle = self._agenda.idle[path]
        for use in definition["uses"]:
            if use in idle:
                continue
            if use[0] == "=":
                marks = self._of_key(path, use)
            elif use[0] == ".":
                marks = _of_member(use, family) if family else set()
            else:
                marks = self._of_use(path, use, attributes)
            if marks:
                marks_of[use] = marks
        for attribute in () if is_a_test_file(path) else attributes & self.shared.keys():
            for holder, marks in self.shared[attribute].items():
                if holder in attributes or holder in _heads(definition):
                    for use in (f"<{attribute}>", *_mentioning(definition, attribute)):
                        marks_of[use] = marks | marks_of.get(use, set())
        taken = set(definition["taken"]) if marks_of else set()
        marks_of = {use: unless_called(of, use, definition) for use, of in marks_of.items()}
        return {
            use: self._with_members(as_value(marks, use, taken), attributes, taken)
            for use, marks in marks_of.items()
        }

    def _of_key(self, path: str, use: str) -> Marks:
        if use[1:] not in self._vocabulary.keys:
            self._agenda.leave_idle(path, use, until=())
            return set()
        return {OPTION, PART} if use[1:] in self._vocabulary.run_keys else {HOLDS, RUNS}

    def _of_use(self, path: str, use: str, attributes: set[str]) -> Marks:
        marks: Marks = set()
        meanings, unread = self._names.look_up(path, use)
        if not any(map(self._may_have_marks, meanings)):
            self._agenda.leave_idle(path, use, until=(*meanings, *unread))
            return marks
        for meaning in self._meanings_of(path, use):
            if isinstance(meaning, str):
                # A framework's module that is passed on whole may be asked for any attribute.
                roots = self._vocabulary.roots_under(meaning) if "." not in use else ()
                for name in (meaning, *(f"{meaning}.{each}" for each in attributes & set(roots))):
                    marks |= self._of_meaning(name)
            elif meaning.name:
                is_whole = "." not in use or use.endswith(f".{meaning.name}")
                marks |= as_callee(self._of_meaning(meaning), is_whole=is_whole)
            else:
                for attribute in attributes:
                    marks.update(*map(self._of_meaning, self._meanings_of(meaning.path, attribute)))
        return marks

    def _may_have_marks(self, meaning: Meaning) -> bool:
        """Those of a module depend on which of its attributes are named."""
        if isinstance(meaning, str) or not meaning.name:
            return True
        return meaning.name in self.globals[meaning.path]

    def _of_meaning(self, meaning: Meaning) -> Marks:
        if isinstance(meaning, str):
            if not self._vocabulary.is_root(meaning) or self._is_a_tests_plain_agent(meaning):
                return set()
            if self._vocabulary.is_a_part(meaning):
                return {HOLDS, PART}
            return {HOLDS, RUNS} if self._vocabulary.has_methods(meaning) else {HOLDS, RUNS, COUNTS}
        # What the project's own code does is checked from its own roots, so a test adds to that
        # only if it names something of a framework's itself.
        if is_a_test_file(self._agenda.current[0]) and not is_a_test_file(meaning.path):
            return set()
        self._agenda.reads(meaning)
        return self.globals[meaning.path].get(meaning.name, set())

    def _is_a_tests_plain_agent(self, root: str) -> bool:
        """Whether the definition in hand is a test's, and gives the agent nothing that matters."""
        path, position = self._agenda.current
        if not (is_a_test_file(path) and self._vocabulary.is_an_agent(root)):
            return False
        definition = self.summaries[path]["definitions"][position]
        uses = definition["uses"]
        if not self._vocabulary.agent_options.isdisjoint([*uses, *definition["attributes"]]):
            return False
        meanings = (self._meanings_of(path, use) for use in uses if use[0] not in ".=")
        names = [each for of_use in meanings for each in of_use if isinstance(each, Global)]
        for name in names:
            self._agenda.reads(name)
        return not any(name.name in self.globals[name.path] for name in names)

    def _meanings_of(self, path: str, use: str) -> set[Meaning]:
        meanings, unread = self._names.look_up(path, use)
        for each in unread:
            self._agenda.reads(each)
        return meanings

    def _with_members(self, marks: Marks, attributes: set[str], taken: set[str]) -> Marks:
        """Adds the marks of those members of carried classes that are named."""
        if COUNTS in marks or marks <= NO_CLASSES:
            return marks
        # Far fewer definitions name a member than carry its class, so they are found by that name.
        self._carriers.add(self._agenda.current)
        named = [(name, self._by_member[name]) for name in attributes & self._by_member.keys()]
        marks, kinds = set(marks), marks - NO_CLASSES
        while named and kinds:
            family = kinds.union(*(self._ancestors(kind) for kind in kinds & self._bases.keys()))
            found = set[Global]().union(
                *(
                    as_value(self._members[kind][name], name, taken)
                    for name, owners in named
                    for kind in owners & family
                )
            )
            kinds = found - marks - NO_CLASSES
            marks |= found
        return marks

    def _ancestors(self, kind: Global) -> list[Global]:
        """With the class itself."""
        if kind not in self._families:
            family = self._families[kind] = [kind]
            for each in family:
                family += self._bases.get(each, set()).difference(family)
        return self._families[kind]

    def _members_of(self, kind: Global) -> Iterator[dict[str, Marks]]:
        return (self._members[each] for each in self._with_ancestors(kind))

    def _with_ancestors(self, kind: Global) -> list[Global]:
        family = self._ancestors(kind)
        for each in family:
            self._agenda.reads(("members", each))
        return family

    def _inherit(self, kind: Global, header: Definition) -> None:
        for base in header["bases"]:
            for meaning in self._meanings_of(kind.path, base):
                if isinstance(meaning, str):
                    self._mark_member(kind, _BASE, self._of_meaning(meaning) - {PART})
                elif meaning not in self._bases[kind]:
                    self._bases[kind].add(meaning)
                    self._families.clear()
                    self._agenda.changed(("members", kind))
                    self._has_new_bases = True
        marks: Marks = set()
        for use in header["uses"]:
            marks |= self._of_use(kind.path, use, set()) & {HOLDS, RUNS, COUNTS}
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
            is_for_instances = RUNS in marks and name not in _CONSTRUCTORS
            self._mark_global(owner, marks | {HOLDS, CALLBACK} if is_for_instances else marks)
        else:  # A base class may use what only its subclass defines.
            for kind in self._with_ancestors(owner) if marks else ():
                if kind.path == path or not is_a_test_file(path):
                    self._mark_member(kind, name, marks)

    def _store(self, path: str, owner: Global | None, store: Store, marks: Marks) -> None:
        how, target = store["how"], store["target"]
        if how != "argument":
            self.stored[self._agenda.current].add(target)
        *holders, name = target.split(".")
        if holders == [""]:
            if owner:
                self._define(path, owner, name, marks)
            return
        if is_a_test_file(path):
            if not holders and how != "argument":
                self._mark_global(Global(path, name), marks)
            return
        if how == "argument":
            for callee in self._meanings_of(path, target):
                if isinstance(callee, Global) and grow(
                    self._arguments[callee.path], callee.name, marks
                ):
                    self.wanted.add(callee.path)
                    self._agenda.changed(("arguments", callee))
            return
        if holders[:1] not in ([""], [UNNAMED]) and how != "key":
            # To bind an imported name again changes nothing in the module that it came from.
            is_own = how == "name"
            for meaning in [Global(path, name)] if is_own else self._meanings_of(path, target):
                if isinstance(meaning, Global) and (meaning.name == name or not holders):
                    is_a_patch = bool(holders) and self._may_be_a_function(meaning)
                    self._mark_global(meaning, set() if is_a_patch else marks)
        if len(holders) > (1 if how == "item" else 0) and not self._is_a_frameworks(path, holders):
            holder = holders[-1]
            # A store such as `app.state` may keep a config, or an object whose methods run.
            self._note(False, holds=len(holders) > 1 and holders[0] != "")
            if holder != UNNAMED and grow(self.shared[name], holder, marks - {CALLBACK}):
                self._agenda.add(self._naming[name])

    def _is_a_frameworks(self, path: str, holders: list[str]) -> bool:
        """To patch a framework's class keeps nothing for the application."""
        meanings = self._meanings_of(path, holders[0]) if holders[0].isidentifier() else ()
        return any(isinstance(each, str) for each in meanings)

    def _may_be_a_function(self, name: Global) -> bool:
        """What is put in a function's place is not followed to its other callers."""
        self._patched.add(name.name)
        if name.path not in self.summaries:
            self.wanted.add(name.path)
            self._agenda.reads(name.path)
            return True
        summary = self.summaries[name.path]
        defined = (each["name"] for each in summary["definitions"] if not each["owner"])
        return name.name in defined or any(
            each["bound"] == name.name for each in summary["imports"]
        )

    def _mark_global(self, name: Global, marks: Marks) -> None:
        if name.name and grow(self.globals[name.path], name.name, marks):
            self.wanted.add(name.path)
            self._agenda.changed(name)

    def _mark_member(self, kind: Global, name: str, marks: Marks) -> None:
        is_first = not self._members[kind]
        if not grow(self._members[kind], name, marks):
            return
        self.wanted.add(kind.path)
        self._by_member[name].add(kind)
        inside, naming = self._agenda.readers["members", kind], self._naming[name]
        self._agenda.add(inside if is_first or name == _BASE else inside & naming)
        self._agenda.add(naming & self._carriers)


def _of_member(use: str, family: list[dict[str, Marks]]) -> Marks:
    names = (use.split(".")[1], _BASE)
    marks = {mark for members in family for name in names for mark in members.get(name, ())}
    return as_callee(marks, is_whole=use.count(".") == 1)


def _heads(definition: Definition) -> set[str]:
    return {use.partition(".")[0] for use in definition["uses"]}


def _mentioning(definition: Definition, attribute: str) -> set[str]:
    """The uses by which a shared attribute may get into a local or a store."""
    sources = (*definition["flows"].values(), *(each["sources"] for each in definition["stores"]))
    return {use for uses in sources for use in uses if attribute in use.split(".")[1:]}
