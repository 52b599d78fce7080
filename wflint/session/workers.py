"""Summarises and evaluates files, in other processes if there is enough work to pay for them."""

import contextlib
import gc
import itertools
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from wflint.facts.values import is_a_test_file
from wflint.findings import Failure, Progress
from wflint.index import Index, summarise
from wflint.session import garbage
from wflint.session.codec import Encoded, as_json
from wflint.session.disk import Disk
from wflint.session.evaluation import evaluate
from wflint.session.files import Buffers, Files, Trees
from wflint.session.inputs import Environment
from wflint.session.program import RecordedProgram, make_resolver
from wflint.session.projects import Projects
from wflint.source.file import is_notebook

if TYPE_CHECKING:
    from concurrent.futures import Executor

# Of source. With less than this each, workers cost more than they save.
BYTES_TO_SUMMARISE = 150_000
BYTES_TO_EVALUATE = 100_000
_SHARES_A_WORKER = 6

Item = TypeVar("Item")


class Task(NamedTuple):
    """Files of one project, in order, since neighbours import the same modules."""

    project_index: Index
    paths: Sequence[str]


class Workers:
    def __init__(self, files: Files, projects: Projects, jobs: int, progress: Progress) -> None:
        self._progress = progress
        self._files = files
        self._projects = projects
        self._jobs = jobs
        self._pool: Executor | None = None

    def close(self) -> None:
        """Ends the processes. Further work would start new ones."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def summarise(self, paths: Sequence[str]) -> list[str]:
        """Each as JSON text."""
        contents = [(self._files.content(path), is_notebook(path)) for path in paths]
        sizes = [len(content) for content, _ in contents]
        if pool := self._pool_for(sizes, BYTES_TO_SUMMARISE):
            made = pool.map(_summarise, _shares(contents, sizes, self._share(sizes)))
        else:
            made = (_summarise([each]) for each in contents)
        summaries: list[str] = []
        for share in made:
            summaries += share
            self._progress("Reading", len(summaries), len(paths))
        return summaries

    def evaluate(self, tasks: Sequence[Task]) -> list[list[Encoded | Failure]]:
        """For each task, a result for each of its files."""
        sizes = [[len(self._files.content(path)) for path in task.paths] for task in tasks]
        all_sizes = [size for each in sizes for size in each]
        pool = self._pool_for(all_sizes, BYTES_TO_EVALUATE)
        counter = itertools.count(1)

        def counted(results: Iterable[Encoded | Failure]) -> Iterator[Encoded | Failure]:
            for result in results:
                self._progress("Checking", next(counter), len(all_sizes))
                yield result

        if not pool:
            return [list(counted(self.evaluate_here(each))) for each in tasks]
        share = self._share(all_sizes)
        shares = [
            task._replace(paths=paths)
            for task, its_sizes in zip(tasks, sizes, strict=True)
            for paths in _shares(task.paths, its_sizes, share)
        ]
        # The largest file goes first, so that no worker is left with it at the end.
        largest = [max(len(self._files.content(path)) for path in each.paths) for each in shares]
        order = sorted(range(len(shares)), key=lambda each: -largest[each])
        futures = {each: pool.submit(_evaluate_in_worker, shares[each]) for each in order}
        done: dict[int, list[Encoded | Failure]] = {}
        for each, future in futures.items():
            try:
                done[each] = list(counted(future.result()))
            except Exception as error:  # The worker died.
                done[each] = [Failure.of(Path(path), error) for path in shares[each].paths]
        in_order = (result for each in sorted(done) for result in done[each])
        return [list(itertools.islice(in_order, len(task.paths))) for task in tasks]

    def evaluate_here(
        self, task: Task, may_go_on: Callable[[], bool] = lambda: True
    ) -> Iterator[Encoded | Failure]:
        """In this process. Raises `Interrupted`."""
        return _evaluate(self._files, self._projects, task, may_go_on)

    def _share(self, sizes: Sequence[int]) -> int:
        return sum(sizes) // (self._jobs * _SHARES_A_WORKER)

    def _pool_for(self, sizes: Sequence[int], enough: int) -> "Executor | None":
        # The largest file is one process's work whatever is done.
        spare = sum(sizes) - max(sizes, default=0)
        if self._jobs < 2 or spare <= (enough // 10 if self._pool else enough):
            return None
        if not self._pool:
            from concurrent.futures import ProcessPoolExecutor

            # Some hosts have no semaphores.
            with contextlib.suppress(OSError, NotImplementedError):
                buffers = (dict(self._files.buffers),)
                self._pool = ProcessPoolExecutor(self._jobs, initializer=_start, initargs=buffers)
        return self._pool


def _shares(items: Sequence[Item], sizes: Sequence[int], share: int) -> Iterator[Sequence[Item]]:
    start = total = 0
    for end, size in enumerate(sizes, start=1):
        total += size
        if total >= share or end == len(items):
            yield items[start:end]
            start, total = end, 0


def _summarise(contents: Sequence[tuple[bytes | str, bool]]) -> list[str]:
    made = (summarise(content, is_notebook=has_cells) for content, has_cells in contents)
    return [as_json(each) for each in made]


def _evaluate(
    files: Files, projects: Projects, task: Task, may_go_on: Callable[[], bool] = lambda: True
) -> Iterator[Encoded | Failure]:
    environment = Environment(files, projects)
    resolver = make_resolver(environment)
    for path in task.paths:
        yield evaluate(RecordedProgram(environment, resolver, task.project_index, may_go_on), path)
        garbage.collect_new()


_of_this_worker: tuple[Files, Projects, Trees]


def _start(buffers: Buffers) -> None:
    global _of_this_worker
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()
    garbage.collect_rarely()
    disk, trees = Disk(), Trees()
    _of_this_worker = Files(disk, buffers, trees), Projects(disk), trees


def _end_with_parent() -> None:
    """A worker whose parent is killed would otherwise wait for work for ever."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _evaluate_in_worker(task: Task) -> list[Encoded | Failure]:
    files, projects, trees = _of_this_worker
    results = []
    for path, result in zip(task.paths, _evaluate(files, projects, task), strict=True):
        results.append(result)
        if is_a_test_file(path):  # Other files seldom import one, and they are the largest.
            trees.forget(path)
    return results
