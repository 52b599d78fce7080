"""Reads runs and their questions. The index says where to look, and the logs say what is so."""

import itertools
from collections.abc import Iterable, Iterator

from wfengine.errors import NotFound, Refused
from wfengine.running.runs import Question, Run, Status, unreadable_run
from wfengine.running.state import RunState
from wfengine.store.folders import Folder, Folders
from wfengine.store.index import Index
from wfengine.store.log import now


def as_it_stands(folder: Folder, state: RunState) -> Run:
    if state.status is Status.IN_PROGRESS:
        return state.as_run(is_live=folder.is_locked())
    if folder.has_unlogged_cancel(state):
        state.apply({"event": "cancelled"})
    return state.as_run()


def list_runs(
    folders: Folders, status: Status | None, workflow: str | None, limit: int | None
) -> list[Run]:
    newest_first: Iterable[Run] | None = None
    if (status, workflow, limit) != (None, None, None) and folders.root.is_dir():
        try:
            names = Index.of(folders.root).newest(status, workflow, limit)
            newest_first = _runs_in(map(folders.named, names))
        except Refused:  # As in a store that may only be read.
            pass
    if newest_first is None:
        newest_first = sorted(_runs_in(folders.all()), key=lambda run: run.created_at)[::-1]
    matching = (
        run
        for run in newest_first
        if status in (None, run.status) and workflow in (None, run.workflow)
    )
    return list(itertools.islice(matching, limit))[::-1]


def list_questions(folders: Folders, workflow: str | None) -> list[Question]:
    if not folders.root.exists():
        return []
    try:
        candidates = list(map(folders.named, Index.of(folders.root).asking(workflow)))
    except Refused:  # As in a store that may only be read.
        candidates = folders.all()
    questions: list[Question] = []
    for folder in candidates:
        try:
            state = folder.log().load(RunState)
        except Refused:  # `runs` shows such a run, with the reason.
            continue
        if workflow in (None, state.workflow) and not folder.is_cancel_requested:
            questions += state.questions.answerable(now())
    return sorted(questions, key=lambda question: question.asked_at)


def _runs_in(folders: Iterable[Folder]) -> Iterator[Run]:
    for folder in folders:
        try:
            yield as_it_stands(folder, folder.load(RunState))
        except NotFound:
            continue
        except Refused as refusal:
            if folder.has_begun:
                yield unreadable_run(folder.id, str(refusal))
