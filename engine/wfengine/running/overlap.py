"""Goes through the arms of a parallel, or the items of a concurrent foreach, several at once."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from wfengine.running.position import Position, Unfinished


class Overlap:
    """A part that stops leaves the others to go on, and is entered again once it is answered."""

    def __init__(
        self,
        position: Position,
        path: str,
        run_part: Callable[[int], Awaitable[Any]],
        segment_of: Callable[[int], str],
        width: int,
        is_draining: Callable[[], bool],
    ) -> None:
        self._position = position
        self._path = path
        self._frame = position.frames[path]
        self._run_part = run_part
        self._segment_of = segment_of
        self._width = width
        self._is_draining = is_draining
        self._due: deque[int] = deque()
        self._workers: dict[asyncio.Future[None], None] = {}
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def outputs(self) -> list[Any]:
        """Of the frame's parts, in order. Raises `Unfinished` unless each has one."""
        frame, position = self._frame, self._position
        if not frame.stopped:  # Otherwise each has been tried, and only an answer can move one.
            self._due.extend(range(len(frame.parts)))
        self._take_up_answered()
        position.on_wake[self._path] = self._take_up_answered
        try:
            if self._workers:
                await self._ended
        except GeneratorExit:  # Temporal drops a workflow so, and nothing may be awaited then.
            raise
        except BaseException:
            for worker in self._workers:
                worker.cancel()
            await asyncio.gather(*self._workers, return_exceptions=True)
            raise
        finally:
            del position.on_wake[self._path]
        if len(frame.outputs) < len(frame.parts):
            raise Unfinished
        del position.frames[self._path]
        return [frame.outputs[index] for index in range(len(frame.parts))]

    def _take_up_answered(self) -> None:
        if self._ended.done():  # What encloses this will enter it again.
            return
        stopped = self._frame.stopped
        woken = self._position.take_woken(self._path, among=stopped)
        # Ahead of the parts that have not begun, since a person is waiting for these.
        self._due.extendleft(sorted(map(stopped.pop, woken), reverse=True))
        if not self._is_draining():
            for _ in range(min(len(self._due), self._width - len(self._workers))):
                worker = asyncio.ensure_future(self._work())
                worker.add_done_callback(self._note_end)
                self._workers[worker] = None

    async def _work(self) -> None:
        while self._due and not self._is_draining():
            index = self._due.popleft()
            try:
                self._frame.outputs[index] = await self._run_part(index)
            except Unfinished:
                segment = self._segment_of(index)
                if self._position.take_woken(self._path, among=[segment]):
                    self._due.appendleft(index)
                else:
                    self._frame.stopped[segment] = index

    def _note_end(self, worker: asyncio.Future[None]) -> None:
        del self._workers[worker]
        error = asyncio.CancelledError() if worker.cancelled() else worker.exception()
        if self._ended.done():
            return
        if error:
            self._ended.set_exception(error)
            return
        if self._due:  # A part was answered just as this worker ran out of work.
            self._take_up_answered()
        if not self._workers:
            self._ended.set_result(None)
