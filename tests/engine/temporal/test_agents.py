import lzma

from temporalio.api.common.v1 import Payloads

from tests.engine.agents.scripts import Plan, Script, alone, ask, call, files, plan
from wfengine import requires_approval


def payloads_in(event):
    """Uncompressed."""
    for _, value in getattr(event, event.WhichOneof("attributes")).ListFields():
        for payload in value.payloads if isinstance(value, Payloads) else ():
            is_packed = payload.data.startswith(b"\xfd7zXZ")
            yield lzma.decompress(payload.data) if is_packed else payload.data


def test_a_conversation_is_in_the_store_and_in_no_payload(cluster):
    @requires_approval
    def look() -> str:
        return "a private result"

    model = Script(call("look"), ask("Which file?"), plan("a.py"))
    options = {"output": Plan, "asks": True, "tools": [look], "approval": "durable"}
    flow = alone(model, prompt="a private prompt", **options)
    run = cluster.backend().run_sync(flow)
    run = cluster.backend().resume_sync(flow, run.id, {"agent": {"approve": True}})
    run = cluster.backend().resume_sync(flow, run.id, {"agent": {"q1": "The first."}})
    assert run.output == Plan(file="a.py")

    events = [event for history in cluster.histories(run.id) for event in history]
    sent = b"".join(data for event in events for data in payloads_in(event))
    stored = b"".join(files(cluster.store).values())
    assert b"Which file?" in sent and b"private" not in sent
    assert b"a private prompt" in stored and b"a private result" in stored


def test_an_agent_with_no_model_crashes_until_the_worker_has_one(cluster):
    run = cluster.backend().run_sync(alone(None))
    assert (run.error.path, "model" in run.error.message) == ("agent", True)
    assert cluster.backend(model=Script("Done.")).resume_sync(alone(None), run.id).output == "Done."
