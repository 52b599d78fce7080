"""Takes one project from its files to its findings, redoing only what has changed."""

import functools
import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from wflint import frameworks
from wflint.facts import Fact, Facts
from wflint.facts.serving import Served
from wflint.findings import Failure
from wflint.session import langgraph_json, start_commands
from wflint.session.codec import Encoded, decode
from wflint.session.evaluation import Evaluated, unreadable
from wflint.session.files import Files
from wflint.session.indexing import Indexer
from wflint.session.inputs import Environment, digests_in
from wflint.session.memory import Parts, Result
from wflint.session.moving import Shift, moved
from wflint.session.program import RecordedProgram, make_resolver
from wflint.session.projects import Project, with_parents
from wflint.session.workers import Task, Workers
from wflint.source.limits import with_deep_stack


class Pipeline:
    """Its steps are apart so that the files of many projects can be evaluated at once."""

    def __init__(
        self,
        project: Project,
        environment: Environment,
        workers: Workers,
        earlier: Parts | None,
        summaries: dict[str, str],
    ) -> None:
        self._project = project
        self._environment = environment
        self._files = environment.files
        self._workers = workers
        self._earlier = earlier.evaluated if earlier else {}
        self._checked = frozenset(project.paths)
        self._resolver = make_resolver(environment)
        self._facts: dict[str, tuple[Fact, ...]] = {}
        self._looked_up: set[str] = set()
        self._failures: list[Failure] = []
        self._is_consistent = True
        summaries.update(earlier.indexed.summaries if earlier else {})
        indexer = Indexer(environment, self._resolver, workers, summaries)
        indexed = indexer.index(project, earlier.indexed if earlier else None)
        self.parts = Parts(indexed, {})
        self.imports = indexed.imports
        self.index = indexed.answers
        self._current = self.program()

    def program(self) -> RecordedProgram:
        return RecordedProgram(self._environment, self._resolver, self.index)

    def plan(self) -> Task:
        """The files to evaluate. The others have the facts that they had."""
        served = (str(each.path) for each in self._served if isinstance(each, Served))
        return self._plan(sorted(self._checked.intersection([*self.index.roots, *served])))

    def accept(self, task: Task, results: Sequence[Encoded | Failure]) -> None:
        for path, result in zip(task.paths, results, strict=True):
            if isinstance(result, Failure):
                self._failures.append(result)
            elif not self._take(path, result):
                # A file changed between this process's reading and a worker's.
                self._is_consistent = False
                self._facts[path] = decode(result).facts

    def read_more_than(self, count: int, paths: Iterable[str]) -> bool:
        """Whether their last evaluations read so many files, as a measure of the next."""
        known = (decode(self._earlier[path]) for path in paths if path in self._earlier)
        totals = itertools.accumulate(len(digests_in(each.inputs)) for each in known)
        return any(total > count for total in totals)

    def earlier_facts(self, paths: Iterable[str], earlier: Files) -> Iterator[Fact]:
        """Those that the files had when all stood as in `earlier`, at today's lines."""
        for path in filter(self._earlier.__contains__, paths):
            evaluated: Evaluated = decode(self._earlier[path])
            read = digests_in(evaluated.inputs)
            edited = [each for each in read if self._files.digest(each) != read[each]]
            if all(earlier.digest(each) == read[each] for each in edited):
                shifts = {
                    Path(each): Shift.between(earlier.lines(each), self._files.lines(each))
                    for each in edited
                }
                yield from moved(evaluated.facts, shifts)

    def finish(self, stand_ins: Iterable[Fact] = ()) -> Result:
        """`stand_ins` take the place of the facts of files that are still to be evaluated."""
        own_facts = [*self._unreadable(), *self._served, *self._versions(), *self._started()]
        own_facts += stand_ins
        if not own_facts and not self._facts:
            return Result(self._project, self._environment.inputs, failures=tuple(self._failures))

        from wflint.facts.actions import Asking
        from wflint.rules import all_rules
        from wflint.rules.queries.understood import understood
        from wflint.session.judging import judge
        from wflint.session.merging import merge

        def facts() -> list[Fact]:
            return [*own_facts, *(fact for _, its in sorted(self._facts.items()) for fact in its)]

        sightings, failures = with_deep_stack(lambda: judge(facts()))
        # A fault that an unchecked file shows unaided is that file's own, and not its callers'.
        nearer = {str(path) for each in sightings for path in each.nearer_files}
        if unchecked := sorted(nearer.intersection(self.index.roots) - self._checked):
            task = self._plan(unchecked)
            self.accept(task, *self._workers.evaluate([task]))
            sightings, failures = with_deep_stack(lambda: judge(facts()))
        whole = Facts(facts())
        definitions = {each.situation.entry.at for each in whole.of(Asking)}
        findings = merge(sightings, self._is_checked, self._is_excluded, definitions)
        seen = Counter((str(each.at.path), each.kind) for each in understood(whole))
        return Result(
            self._project,
            self._environment.inputs,
            tuple(findings),
            frozenset(code for code, rule in all_rules().items() if not rule.on_by_default),
            (*self._failures, *failures),
            self._is_consistent,
            tuple(sorted((*key, count) for key, count in seen.items() if key[0] in self._checked)),
        )

    def facts(self) -> Facts:
        """After a check. If its result was remembered, so were the facts of each file."""
        if not self._facts:
            self.plan()
        evaluated = (fact for _, its in sorted(self._facts.items()) for fact in its)
        return Facts([*self._served, *evaluated])

    def _plan(self, paths: Sequence[str]) -> Task:
        for path in paths:
            if path in self._earlier and path not in self._looked_up:
                self._take(path, self._earlier[path])
        self._looked_up.update(paths)
        done = {*self._facts, *(str(each.path) for each in self._failures)}
        return Task(self.index, [path for path in paths if path not in done])

    def _take(self, path: str, encoded: Encoded) -> bool:
        """Uses the facts of a file if its inputs are still the same."""
        evaluated: Evaluated = decode(encoded)
        if not self._current.still_gives(evaluated.inputs):
            return False
        self.parts.evaluated[path] = encoded
        self._facts[path] = evaluated.facts
        return True

    def _is_excluded(self, path: Path) -> bool:
        name = str(path)
        return name not in self._checked and self._environment.is_excluded(name, self._project.root)

    def _unreadable(self) -> Iterator[Fact]:
        for path in filter(self.imports.__contains__, self._project.paths):
            if error := self._files.error(path):
                yield unreadable(path, str(error))
            elif path in self.index.unreadable:
                yield unreadable(path, *self.index.unreadable[path])

    @functools.cached_property
    def _served(self) -> list[Fact]:
        paths = self.imports if self.index.front_ends else ()
        read, resolve = self._environment.content, self._resolver.resolve
        return list(langgraph_json.facts_in(_folders_around(paths), read, resolve))

    def _started(self) -> Iterator[Fact]:
        around = _folders_around(self._facts)
        own = (each for each in around if Path(each).is_relative_to(self._project.root))
        return start_commands.facts_in(own, self._environment.content, self._resolver.resolve)

    def _versions(self) -> Iterator[Fact]:
        in_use = self.index.front_ends
        packages = [package for name in in_use for package in frameworks.distributions(name)]
        for folder in sorted(_folders_around(self._facts)):
            if Path(folder).is_relative_to(self._project.root):
                yield from self._environment.versions(folder, *packages)

    def _is_checked(self, path: Path) -> bool:
        is_own_config = path.name == langgraph_json.NAME and path.is_relative_to(self._project.root)
        return is_own_config or str(path) in self._checked


def _folders_around(paths: Iterable[str]) -> set[str]:
    return {folder for path in paths for folder in with_parents(os.path.dirname(path))}
