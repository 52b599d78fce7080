"""The HTTP side. It has NO AUTHENTICATION: that is your application's job. See `reviewer`."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Header, HTTPException, Request
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.sse import EventSourceResponse, ServerSentEvent

from wfengine import Busy, NotFound, Question, Refused, Run, Runner

from .flow import Refund, flow
from .payments import Payments


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    data = Path(os.environ.get("REFUNDS_DATA", ".refunds"))
    options = {"store": data / "runs", "deps": Payments(data / "payments.db")}
    if address := os.environ.get("REFUNDS_TEMPORAL"):
        from temporalio.client import Client

        from wfengine.temporal import TemporalRunner

        queue = os.environ.get("TEMPORAL_TASK_QUEUE", "refunds")
        runner = TemporalRunner(await Client.connect(address), task_queue=queue, **options)
    else:
        runner = Runner(**options)
    async with runner.serving(flow):
        app.state.runner = runner
        yield


app = FastAPI(title="Refunds", lifespan=lifespan)
# Otherwise a web page could reach this service by pointing its own name at 127.0.0.1.
app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])


def reviewer() -> str:
    """Replace this with your own sign-in. The engine records the name, and checks nothing."""
    return "anonymous"


@app.exception_handler(Refused)
async def refused(request: Request, error: Refused) -> JSONResponse:
    may_pass = isinstance(error, Busy | ConnectionError)
    status = 404 if isinstance(error, NotFound) else 503 if may_pass else 409
    return JSONResponse({"detail": str(error)}, status)


@app.get("/", include_in_schema=False)
def page() -> FileResponse:
    return FileResponse(Path(__file__).with_name("inbox.html"))


@app.post("/refunds", status_code=202)
async def start(refund: Refund) -> Run:
    """A repeated request gets the same run. The same id with another refund is refused."""
    return await app.state.runner.start(flow, refund, id=refund.id)


# The runner's reads block, so these are plain functions, which FastAPI calls in a thread.
@app.get("/inbox")
def inbox() -> list[Question]:
    return app.state.runner.questions(workflow=flow.name)


@app.get("/refunds")
def latest() -> list[Run]:
    return app.state.runner.runs(workflow=flow.name, limit=20)


@app.get("/refunds/{refund_id}")
def find(refund_id: str) -> Run:
    return app.state.runner.get(refund_id)


@app.post("/refunds/{refund_id}/answers/{question_id}")
async def answer(
    refund_id: str,
    question_id: str,
    decision: dict[str, Any],
    by: Annotated[str, Depends(reviewer)],
) -> Run:
    """An id counts once, so a second click, or one after the deadline, gets 409."""
    if not question_id.startswith("q-"):  # A path would answer whatever is pending there.
        raise HTTPException(404, "that is not the id of a question")
    run = await app.state.runner.answer(flow, refund_id, {question_id: decision}, by=by)
    if violation := next((each.violation for each in run.pending if each.violation), None):
        raise HTTPException(422, violation)
    return run


@app.get("/refunds/{refund_id}/events", response_class=EventSourceResponse)
async def events(
    run: Annotated[Run, Depends(find)], last_event_id: Annotated[int, Header(ge=0)] = 0
) -> AsyncIterator[ServerSentEvent]:
    """A browser that loses the stream asks again with the last id, and misses nothing."""
    async for event in app.state.runner.events(run.id, after=last_event_id):
        # Only these: the rest of an event's data may hold a traceback.
        data = {key: event.data[key] for key in ("name", "by", "answer") if key in event.data}
        yield ServerSentEvent(
            id=str(event.n), data={"kind": event.kind, "path": event.path, **data}
        )
    yield ServerSentEvent(event="end", data={})
