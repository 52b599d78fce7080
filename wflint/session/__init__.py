"""The one way in for every entry point: files go in, and their findings come out."""

import contextlib
import copy
import functools
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from wflint.cells import Cells
from wflint.coverage import NOT_FOLLOWED, Coverage
from wflint.discovery import OnError, is_excluded
from wflint.errors import UsageError
from wflint.facts import Facts
from wflint.facts.serving import Served
from wflint.findings import UNUSED_NOQA, Failure, Finding, Location, Progress, distinct, unsilenced
from wflint.noqa import Comments
from wflint.selection import Selection, is_enabled
from wflint.session import garbage, langgraph_json
from wflint.session.cache import Cache
from wflint.session.disk import Disk
from wflint.session.files import Buffers, Files, Trees
from wflint.session.inputs import Environment
from wflint.session.memory import Memory, Result
from wflint.session.projects import Project, Projects
from wflint.session.skipped import why_not_python
from wflint.session.unused_noqa import unused_noqa
from wflint.source.file import SourceFile, Unreadable, is_notebook
from wflint.text import display_path

if TYPE_CHECKING:
    from wflint.outline import Outline
    from wflint.session.baselines import BaselineResult
    from wflint.session.pipeline import Pipeline
    from wflint.session.workers import Workers

__all__ = ["Cache", "Outcome", "Session", "is_notebook", "usable_cores"]

_MAX_DEFAULT_JOBS = 8
_READS_WORTH_WAITING_FOR = 16


class Outcome(NamedTuple):
    findings: list[Finding]
    failures: list[Failure]


def usable_cores() -> int:
    """The default number of workers. Each holds its own trees, so many would fill the memory."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_JOBS)


class Session:
    """Checks files as they stand now: it reads each once. Paths are absolute.

    `overrides` come before the settings' own selection, and `buffers` stand in for the disk.
    When either the disk or the buffers change, make another session with this as `previous`, and
    only what the change touches is done again. Bad settings raise UsageError.
    """

    def __init__(
        self,
        overrides: Selection | None = None,
        buffers: Buffers | None = None,
        *,
        cache: Cache | None = None,
        jobs: int = 1,
        previous: "Session | None" = None,
        baseline: Path | Literal["settings"] | None = "settings",
        progress: Progress = lambda work, done, total: None,
    ) -> None:
        self._baseline = baseline
        self._progress = progress
        self._overrides = overrides or Selection()
        self._jobs = jobs
        same_disk = previous if previous and not previous.is_out_of_date() else None
        self._disk: Disk = same_disk._disk if same_disk else Disk()
        self._projects: Projects = same_disk._projects if same_disk else Projects(self._disk)
        self._trees: Trees = previous._trees if previous else Trees()
        self._memory: Memory = previous._memory if previous else Memory(cache)
        self._files = Files(self._disk, dict(buffers or {}), self._trees)
        self._summaries: dict[str, str] = {}  # Projects may share files.
        self._results: dict[Project, Result] = {}
        self._baseline_results: dict[frozenset[Path], list[BaselineResult]] = {}
        self._pipelines: dict[Project, Pipeline] = {}
        self.settings = self._projects.settings
        files = self._files
        self.text: Callable[[Path], str | None] = lambda path: files.text(str(path))
        self.lines = lines = functools.cache(lambda path: files.lines(str(path)))
        self.cells = Cells(functools.cache(functools.partial(_notebook, self._files)))
        self._comments = functools.cache(lambda path: Comments(lines(path)))

    def is_out_of_date(self) -> bool:
        """Whether a file, folder or setting that was read has changed on disk since."""
        return self._disk.has_changed()

    def find_files(self, named: Sequence[str], on_error: OnError) -> list[Path]:
        return self._projects.find_files(named, on_error)

    def is_excluded(self, path: Path, named: Path) -> bool:
        """Whether `exclude` keeps a search of the folder `named` from reaching a file."""
        self._projects.root(path)  # Watches the settings.
        return is_excluded(path, named, self.settings)

    def check(self, paths: Iterable[Path]) -> Outcome:
        """The findings that have any of their places in these files."""
        findings, failures = self.check_before_noqa(paths)
        return Outcome(unsilenced(findings, self.has_noqa), failures)

    def check_before_noqa(self, paths: Iterable[Path]) -> Outcome:
        """As `check`, for a host that reads the comments itself."""
        named = dict.fromkeys(paths)
        results = self._results_for(named)
        off = {UNUSED_NOQA}.union(*(result.off_by_default for result in results))
        known = {finding for each in self.baseline_results(named) for finding in each.known}
        selected = [
            finding
            for finding in self._findings(named)
            if _concerns(finding, named) and _identity(finding) not in known
            if self._is_on(finding.code, finding.location.path, finding.code not in off)
        ]
        failures = dict.fromkeys(failure for result in results for failure in result.failures)
        return Outcome(unsilenced(selected, self._is_ignored), list(failures))

    def preview(self, path: Path, earlier: "Session") -> "Session | None":
        """For an editor, if a check of the file would take long: a session that answers at once.

        It has evaluated this file, and takes the other files to do what they did in `earlier`.
        """
        [project] = self._projects.of([path], self._files.buffers)
        if self._recall(project) or not self._memory.parts(project):
            return None
        pipeline = self._pipeline_of(path)
        task = pipeline.plan()
        others = [each for each in task.paths if each != str(path)]
        if not pipeline.read_more_than(_READS_WORTH_WAITING_FOR, others):
            return None
        task = task._replace(paths=[each for each in task.paths if each == str(path)])
        with self._workers() as workers:
            pipeline.accept(task, *workers.evaluate([task]))
        preview, stand_ins = copy.copy(self), pipeline.earlier_facts(others, earlier._files)
        preview._results, preview._baseline_results = {project: pipeline.finish(stand_ins)}, {}
        return preview

    def advance(self, path: Path, may_go_on: Callable[[], bool]) -> bool:
        """Evaluates one of the files that a preview has left. False if there was none.

        The evaluation is given up as soon as it may not go on, and the file is left for later.
        """
        from wflint.session.program import Interrupted

        pipeline = self._pipeline_of(path)
        task = pipeline.plan()
        task = task._replace(paths=task.paths[:1])
        with self._workers() as workers, contextlib.suppress(Interrupted):
            pipeline.accept(task, list(workers.evaluate_here(task, may_go_on)))
        return bool(task.paths)

    def baseline_results(self, paths: Iterable[Path]) -> list["BaselineResult"]:
        """How the baselines of these files compare with their findings."""
        named = dict.fromkeys(paths)
        if (key := frozenset(named)) not in self._baseline_results:
            self._baseline_results[key] = self._compare_with_baselines(named)
        return self._baseline_results[key]

    def _compare_with_baselines(self, named: Collection[Path]) -> list["BaselineResult"]:
        files = sorted({file for path in named if (file := self._baseline_of(path))})
        if not files:
            return []

        from wflint.session.baselines import compare_with_baseline

        findings = unsilenced(unsilenced(self._findings(named), self._is_ignored), self.has_noqa)
        groups: dict[Path | None, list[Finding]] = {}
        for each in findings:
            groups.setdefault(self._baseline_of(each.location.path), []).append(_identity(each))
        # After an internal error, a finding that is missing may not have been mended.
        has_failed = any(result.failures for result in self._results_for(named))
        results = []
        for file in files:
            checked = [] if has_failed else [p for p in named if self._baseline_of(p) == file]
            results.append(
                compare_with_baseline(file, groups.get(file, ()), checked, self._disk, self.text)
            )
        return results

    def coverage(self, paths: Iterable[Path]) -> Coverage:
        """How much of these files was understood, whichever rules are selected."""
        named = dict.fromkeys(paths)
        results = self._results_for(named)
        seen: Counter[str] = Counter()
        for path, kind, count in (each for result in results for each in result.seen):
            if Path(path) in named:
                seen[kind] += count
        findings = (each for result in results for each in result.findings)
        lost = [each for each in findings if each.code == NOT_FOLLOWED and _concerns(each, named)]
        lost = unsilenced(unsilenced(lost, self._is_ignored), self.has_noqa)
        return Coverage(seen, len({each.location for each in lost}))

    def why_skipped(self, path: Path) -> str | None:
        """For a named file that holds no Python."""
        return why_not_python(path, self._files)

    def has_noqa(self, finding: Finding, place: Location) -> bool:
        return self._comments(place.path).silence(place.line, finding.code)

    def frameworks(self, path: Path) -> set[str]:
        """The names of the front ends that the file's project uses."""
        return set(self._pipeline_of(path).index.front_ends)

    def facts(self, path: Path) -> Facts:
        """Those that the findings of the file's project rest on."""
        self._results_for([path])
        return self._pipeline_of(path).facts()

    def outline(self, path: Path, asked: Sequence[str] = ()) -> "Outline":
        """The shapes of the file's workflows, and of what the `asked` factories make."""
        from wflint.outline import Outline
        from wflint.source.limits import with_deep_stack

        pipeline = self._pipeline_of(path)
        if not pipeline.index.front_ends:
            return Outline()

        from wflint.extraction import outline

        try:
            return with_deep_stack(lambda: outline(pipeline.program(), str(path), asked))
        except Unreadable:
            return Outline()

    def may_hold_workflows(self, path: Path) -> bool:
        """Those of tests do not count."""
        from wflint.facts.values import is_a_test_file

        return not is_a_test_file(str(path)) and str(path) in self._pipeline_of(path).index.roots

    def served(self, config: Path) -> list[Served]:
        """The graphs that a langgraph.json lists. Raises UsageError if it cannot be read."""
        from wflint.session.program import make_resolver

        environment = Environment(self._files, self._projects)
        resolve = make_resolver(environment).resolve
        facts = list(langgraph_json.facts_in([str(config.parent)], environment.content, resolve))
        graphs = [each for each in facts if isinstance(each, Served)]
        reasons = (each.reason for each in facts if not isinstance(each, Served))
        if not graphs:
            raise UsageError(f"{display_path(config)}: {next(reasons, 'it lists no Python graph')}")
        return graphs

    def imports(self, path: Path) -> dict[str, list[str]]:
        """For each file of the project that holds `path`, the files that it may import."""
        return self._pipeline_of(path).imports

    def _results_for(self, named: Collection[Path]) -> list[Result]:
        for folder in {os.path.dirname(path) for path in named}:
            self.settings.for_folder(folder)
        projects = self._projects.of(named, self._files.buffers)
        if changed := [each for each in projects if not self._recall(each)]:
            self._complete(changed)
        return [self._results[each] for each in projects]

    def _findings(self, named: Collection[Path]) -> list[Finding]:
        """Those of every rule in the files' projects, and the files' unused comments."""
        results = self._results_for(named)
        findings = [finding for result in results for finding in result.findings]
        if not any(result.failures for result in results):
            asked = [path for path in named if self._is_on(UNUSED_NOQA, path, False)]
            findings += list(unused_noqa(asked, findings, self._comments))
        return distinct(findings)

    def _baseline_of(self, path: Path) -> Path | None:
        if isinstance(self._baseline, str):
            return self.settings.for_file(path).baseline
        return self._baseline

    def _is_on(self, code: str, path: Path, on_by_default: bool) -> bool:
        selection = self.settings.for_file(path).selection
        return is_enabled(code, on_by_default, self._overrides, selection)

    def _is_ignored(self, finding: Finding, place: Location) -> bool:
        is_elsewhere = place.path != finding.location.path
        root = Path(self._projects.root(finding.location.path))
        if is_elsewhere and place.path.is_relative_to(root) and self.is_excluded(place.path, root):
            return not self.is_excluded(finding.location.path, root)
        return finding.code.startswith(self.settings.for_file(place.path).ignored_in(place.path))

    def _recall(self, project: Project) -> bool:
        """Whether the project's result is known, or an earlier one is still good."""
        result = None if project in self._results else self._memory.result(project)
        if result and Environment(self._files, self._projects).still_gives(result.inputs):
            self._results[project] = result
        return project in self._results

    def _complete(self, projects: Sequence[Project]) -> None:
        with self._workers() as workers:
            tasks = {}
            for project in projects:
                with self._failing_alone(project):
                    tasks[project] = self._pipeline(project, workers).plan()
            evaluated = workers.evaluate([*tasks.values()])
            workers.close()  # Their trees are most of the memory, and the rules need none.
            for project, results in zip(tasks, evaluated, strict=True):
                with self._failing_alone(project):
                    pipeline = self._pipelines[project]
                    pipeline.accept(tasks[project], results)
                    self._results[project] = pipeline.finish()
                    self._memory.keep(self._results[project], pipeline.parts)
        self._memory.trim()

    @contextlib.contextmanager
    def _failing_alone(self, project: Project) -> Iterator[None]:
        """An internal error in one project costs the others nothing."""
        try:
            yield
        except UsageError:
            raise
        except Exception as error:
            failure = Failure.of(Path(project.root), error)
            self._results[project] = Result(project, (), failures=(failure,))

    def _pipeline_of(self, path: Path) -> "Pipeline":
        [project] = self._projects.of([path], self._files.buffers)
        with self._workers() as workers:
            return self._pipeline(project, workers)

    def _pipeline(self, project: Project, workers: "Workers") -> "Pipeline":
        from wflint.session.pipeline import Pipeline

        if project not in self._pipelines:
            environment = Environment(self._files, self._projects)
            earlier = self._memory.parts(project)
            pipeline = Pipeline(project, environment, workers, earlier, self._summaries)
            self._pipelines[project] = pipeline
        return self._pipelines[project]

    @contextlib.contextmanager
    def _workers(self) -> Iterator["Workers"]:
        from wflint.session.workers import Workers

        workers = Workers(self._files, self._projects, self._jobs, self._progress)
        with contextlib.closing(workers), garbage.collecting_rarely():
            yield workers


def _identity(finding: Finding) -> Finding:
    """Silencing some of the ways into a fault leaves it the same fault."""
    return finding._replace(formerly=())


def _concerns(finding: Finding, named: Collection[Path]) -> bool:
    """No search names a langgraph.json, so it is shown with the files that it stands above."""
    path = finding.location.path
    if path.name == langgraph_json.NAME:
        return any(each.is_relative_to(path.parent) for each in named)
    return any(place.path in named for place in finding.places)


def _notebook(files: Files, path: Path) -> SourceFile | None:
    try:
        return files.source(str(path)) if is_notebook(path.name) else None
    except Unreadable:
        return None
