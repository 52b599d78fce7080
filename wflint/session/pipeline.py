"""Takes one project from its files to its findings, redoing only what has changed."""

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from wflint.facts import Fact
from wflint.findings import Failure
from wflint.index import Summary
from wflint.session import langgraph_json
from wflint.session.codec import Encoded, decode
from wflint.session.evaluation import Evaluated, unreadable
from wflint.session.indexing import Indexer
from wflint.session.inputs import Environment
from wflint.session.memory import Parts, Result
from wflint.session.program import RecordedProgram, make_resolver
from wflint.session.projects import Project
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
        summaries: dict[str, Summary],
    ) -> None:
        self._project = project
        self._environment = environment
        self._files = environment.files
        self._workers = workers
        self._earlier = earlier.evaluated if earlier else {}
        self._checked = frozenset(project.paths)
        self._resolver = make_resolver(environment)
        self._facts: dict[str, tuple[Fact, ...]] = {}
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
        return self._plan([path for path in self.index.roots if path in self._checked])

    def accept(self, task: Task, results: Sequence[Encoded | Failure]) -> None:
        for path, result in zip(task.paths, results, strict=True):
            if isinstance(result, Failure):
                self._failures.append(result)
            elif not self._take(path, result):
                # A file changed between this process's reading and a worker's.
                self._is_consistent = False
                self._facts[path] = decode(result).facts

    def finish(self) -> Result:
        own_facts = [*self._unreadable(), *self._served()]
        if not own_facts and not self._facts:
            return Result(self._project, self._environment.inputs, failures=tuple(self._failures))

        from wflint.rules import all_rules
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
        findings = merge(sightings, lambda path: str(path) in self._checked, self._is_excluded)
        return Result(
            self._project,
            self._environment.inputs,
            tuple(findings),
            frozenset(code for code, rule in all_rules().items() if not rule.on_by_default),
            (*self._failures, *failures),
            self._is_consistent,
        )

    def _plan(self, paths: Sequence[str]) -> Task:
        earlier = self._earlier
        stale = [
            path for path in paths if not (path in earlier and self._take(path, earlier[path]))
        ]
        return Task(self.index, stale)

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

    def _served(self) -> Iterator[Fact]:
        if not self.index.roots:
            return
        folders = {
            folder for path in self.imports for folder in _with_parents(os.path.dirname(path))
        }
        for path in sorted(os.path.join(folder, langgraph_json.NAME) for folder in folders):
            self._environment.digest(path)
            if content := self._files.encoded(path):
                yield from langgraph_json.served(path, content, self._resolver.resolve)


@functools.lru_cache(maxsize=1_000)
def _with_parents(folder: str) -> tuple[str, ...]:
    return folder, *map(str, Path(folder).parents)
