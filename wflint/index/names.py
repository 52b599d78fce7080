"""Follows a name through imports to the definitions, modules and packages that it may mean."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from typing import NamedTuple

from wflint.index.summary import Import, Summary
from wflint.source.imports import COMMON_NAMES, Resolver


class Words(NamedTuple):
    """Those by which the code that matters to a front end is known."""

    roots: Set[str]
    keys: Set[str]
    run_keys: Set[str] = frozenset()
    """They make an option of a run, which other code is full of and which matters only there."""
    run_methods: Set[str] = frozenset()
    """They start a run or read its state. What they return is plain data."""
    other_methods: Set[str] = frozenset()
    """With these, all that act on what a root name makes. With none at all, any use may."""
    parts: Set[str] = frozenset()
    """The root names that make something which matters only inside a workflow."""
    agents: Set[str] = frozenset()
    """The root names that make a whole agent. Most tests of one give it no way to pause."""
    agent_options: Set[str] = frozenset()
    """The keys and names by which an agent may come to pause, or to keep a thread."""
    internals: Set[str] = frozenset()
    """Subpackages that are not modelled, though they may have names like the roots'."""
    settable: Set[str] = frozenset()
    """The attributes by which code may change what a root name has made."""


class FrontEnd(NamedTuple):
    name: str
    packages: tuple[str, ...]
    load: Callable[[], Words]
    """It is called only if the project uses a package."""


class Global(NamedTuple):
    """A name in a module of the project; with an empty name, the module itself."""

    path: str
    name: str


Meaning = Global | str
"""A string is a qualified name outside the project."""
LookedUp = tuple[set[Meaning], tuple[str, ...]]
"""What a use may stand for, and the files without a summary that could add to that."""


class Vocabulary:
    """The root names and keys of the front ends that the project has been seen to use."""

    def __init__(self, front_ends: Sequence[FrontEnd]) -> None:
        self._by_package = {f"{name}.": each for each in front_ends for name in each.packages}
        self._prefixes = tuple(self._by_package)
        self.roots: dict[str, Set[str]] = {}
        """By the name of the front end."""
        self.keys: set[str] = set()
        self.run_keys: set[str] = set()
        self.run_methods: set[str] = set()
        self.methods: set[str] = set()
        self.settable: set[str] = set()
        self.agent_options: set[str] = set()
        """Written both as names and as keys."""
        self._words: dict[str, Words] = {}

    def notice(self, imported: Import) -> bool:
        """Whether the import is of a front end's package, which is then in use."""
        front_end = self._front_end(f"{imported['module']}.{imported['name']}")
        if front_end and front_end.name not in self.roots:
            words = self._words[front_end.name] = front_end.load()
            self.roots[front_end.name] = words.roots
            self.keys.update(words.keys, words.run_keys)
            self.run_keys.update(words.run_keys)
            self.agent_options.update(*({each, f"={each}"} for each in words.agent_options))
            self.run_methods.update(words.run_methods)
            self.methods.update(words.run_methods, words.other_methods)
            self.settable.update(words.settable)
        return front_end is not None

    def words(self) -> set[str]:
        """All that it knows, written as the parts of a use are."""
        packages = {part for each in self._by_package for part in each.split(".") if part}
        keys = (f"={key}" for key in self.keys)
        return packages.union(*self.roots.values(), self.methods, keys, self.agent_options)

    def roots_under(self, qualified: str) -> Set[str]:
        """The root names of the package that a qualified name is in."""
        front_end = self._front_end(qualified)
        return self.roots.get(front_end.name, frozenset()) if front_end else frozenset()

    def is_in_a_package(self, qualified: str) -> bool:
        return f"{qualified}.".startswith(self._prefixes)

    def is_root(self, qualified: str) -> bool:
        names = qualified.split(".")[1:]
        if self.roots_under(qualified).isdisjoint(names):
            return False
        return names[0] not in self._words_for(qualified).internals

    def is_a_part(self, root: str) -> bool:
        return not self._words_for(root).parts.isdisjoint(root.split(".")[1:])

    def is_an_agent(self, root: str) -> bool:
        return not self._words_for(root).agents.isdisjoint(root.split(".")[1:])

    def has_methods(self, root: str) -> bool:
        return bool(self._words_for(root).run_methods)

    def _words_for(self, root: str) -> Words:
        front_end = self._front_end(root)
        assert front_end
        return self._words[front_end.name]

    def _front_end(self, qualified: str) -> FrontEnd | None:
        dotted = f"{qualified}."
        if not dotted.startswith(self._prefixes):
            return None
        return self._by_package[max(filter(dotted.startswith, self._prefixes), key=len)]


class Names:
    """Knows the imports of the files that have been summarised so far."""

    def __init__(self, resolver: Resolver, vocabulary: Vocabulary) -> None:
        self.unread: set[Global] = set()
        """The names that were looked for in a file that had no summary."""
        self._resolver = resolver
        self._vocabulary = vocabulary
        self._imports: dict[str, dict[str, list[Import]]] = {}
        self._known: dict[tuple[str, str], LookedUp] = {}
        self._looked_into: dict[str, list[tuple[str, str]]] = defaultdict(list)

    def add(self, path: str, summary: Summary) -> None:
        for key in self._looked_into.pop(path, ()):
            self._known.pop(key, None)
        bindings = self._imports[path] = {}
        for each in summary["imports"]:
            bindings.setdefault(each["bound"], []).append(each)

    def look_up(self, path: str, use: str) -> LookedUp:
        """A dotted name is followed up to the first part that is no module."""
        if (known := self._known.get((path, use))) is not None:
            return known
        head, bindings = use.partition(".")[0], self._imports.get(path)
        is_plain = bindings is not None and head not in bindings and "*" not in bindings
        if is_plain and not self._resolver.submodule(path, head):
            return {Global(path, head)}, ()
        meanings = self._follow(path, use)
        named = [each for each in meanings if isinstance(each, Global) and each.name]
        self.unread.update(unread := [each for each in named if each.path not in self._imports])
        known = self._known[path, use] = meanings, tuple({each.path for each in unread})
        for each in known[1]:
            self._looked_into[each].append((path, use))
        return known

    def _follow(self, path: str, use: str) -> set[Meaning]:
        found: set[Meaning] = set()
        pending: list[tuple[Meaning, tuple[str, ...]]] = [(Global(path, ""), (*use.split("."),))]
        seen = set()
        while pending:
            if (step := pending.pop()) in seen:
                continue
            seen.add(step)
            meaning, rest = step
            if isinstance(meaning, str):
                if self._vocabulary.is_in_a_package(qualified := ".".join((meaning, *rest))):
                    found.add(qualified)
            elif meaning.name:
                found.add(meaning)
                pending += [(origin, rest) for origin in self._origins(meaning)]
            elif not rest:
                found.add(meaning)
            else:
                pending.append((Global(meaning.path, rest[0]), rest[1:]))
                if submodule := self._resolver.submodule(meaning.path, rest[0]):
                    pending.append((Global(submodule, ""), rest[1:]))
        return found

    def module(self, path: str, name: str) -> Meaning:
        resolved = self._resolver.resolve(path, name)
        return Global(resolved, "") if resolved else name

    def imported_files(self, path: str) -> set[str]:
        found = set()
        for imports in self._imports[path].values():
            for each in imports:
                if module := self._resolver.resolve(path, each["module"]):
                    found.add(self._resolver.submodule(module, each["name"] or "*") or module)
        return found

    def _origins(self, name: Global) -> Iterator[Meaning]:
        """Where the imports of its module take a name from."""
        bindings = self._imports.get(name.path, {})
        for each in (*bindings.get(name.name, ()), *bindings.get("*", ())):
            if each["name"] is None:
                yield self.module(name.path, each["module" if each["is_aliased"] else "bound"])
                continue
            module = self.module(name.path, each["module"])
            original = name.name if each["name"] == "*" else each["name"]
            if isinstance(module, str):
                yield f"{module}.{original}"
                continue
            yield Global(module.path, original)
            if each["module"] in COMMON_NAMES:
                yield f"{each['module']}.{original}"
            if submodule := self._resolver.submodule(module.path, original):
                yield Global(submodule, "")
