import asyncio
import contextlib
import dataclasses
import os
import ssl
import zlib

import pytest
import trustme
from temporalio.api.common.v1 import Payload
from temporalio.client import Client
from temporalio.converter import DataConverter, PayloadCodec
from temporalio.service import RetryConfig, RPCError

from tests.engine.cli.remote_flows import namesake
from tests.engine.cli.support import FLOWS, as_json, wfengine
from tests.engine.steps import YES, ask, chain, double
from tests.engine.support import in_loop, until
from wfengine import Refused, Step, Workflow
from wfengine.temporal import LostContact, TemporalRunner


@contextlib.asynccontextmanager
async def relay(address, tls=None):
    """Stands in front of the development server, which has no TLS. Gives its own address."""
    writers = []

    async def copy(reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(65536):
                writer.write(data)

    async def connect(reader, writer):
        from_server, to_server = await asyncio.open_connection(*address.split(":"))
        writers.append(writer)
        await asyncio.gather(copy(reader, to_server), copy(from_server, writer))

    async with await asyncio.start_server(connect, "127.0.0.1", ssl=tls) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        for writer in writers:
            writer.transport.abort()


@in_loop
async def test_a_run_goes_over_mutual_tls_and_a_strange_server_is_refused(
    cluster, temporal_address, tmp_path, monkeypatch
):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.set_alpn_protocols(["h2"])
    client = authority.issue_cert("client.invalid")
    for name in [name for name in os.environ if name.startswith("TEMPORAL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("TEMPORAL_TASK_QUEUE", cluster.queue)
    for name, content in {
        "SERVER_CA_CERT": authority.cert_pem,
        "CLIENT_CERT": client.cert_chain_pems[0],
        "CLIENT_KEY": client.private_key_pem,
    }.items():
        content.write_to_path(tmp_path / name)
        monkeypatch.setenv(f"TEMPORAL_TLS_{name}_PATH", str(tmp_path / name))

    cluster.serve(namesake)
    async with relay(temporal_address, tls) as address:
        running = "run", f"{FLOWS.with_name('remote_flows.py')}:namesake", "--temporal", address
        assert (await asyncio.to_thread(as_json, tmp_path, *running))["status"] == "completed"
        trustme.CA().cert_pem.write_to_path(tmp_path / "SERVER_CA_CERT")
        refused = await asyncio.to_thread(wfengine, tmp_path, *running)
    assert refused.returncode == 2 and "cannot be reached" in refused.stderr


@in_loop
async def test_a_broken_wait_is_caught_as_refused(cluster, temporal_address):
    events = asyncio.Queue()
    async with relay(temporal_address) as address:
        client = await Client.connect(address, retry_config=RetryConfig(max_retries=1))
        runner = TemporalRunner(client, task_queue=cluster.queue, on_event=events.put_nowait)
        running = asyncio.ensure_future(runner.run(chain(double), 1))
        run_id = (await events.get()).run_id
    with pytest.raises(Refused, match=f"run {run_id} is with Temporal") as caught:
        await running
    assert isinstance(caught.value, LostContact)


@in_loop
async def test_a_wait_goes_on_when_the_server_drops_its_place_in_the_history(
    cluster, temporal_address
):
    client, dropped = await Client.connect(temporal_address), asyncio.Event()
    fetch = client.workflow_service.get_workflow_execution_history

    async def fetch_from_another_branch(request, **options):
        if request.wait_new_event and request.next_page_token and not dropped.is_set():
            request.next_page_token += b"\x52\x02\x10\x07"  # version_history_item.version = 7
        try:
            return await fetch(request, **options)
        except RPCError:
            dropped.set()
            raise

    client.workflow_service.get_workflow_execution_history = fetch_from_another_branch
    runner = type(cluster.runner())(client, task_queue=cluster.queue)
    flow = chain(Step("held", dropped.wait))
    async with runner.serving(flow):
        run = await runner.start(flow)
        assert (await runner.wait(run.id)).status == "completed"


class Compressing(PayloadCodec):
    """Stands in for one that encrypts."""

    async def encode(self, payloads):
        packed = (zlib.compress(each.SerializeToString()) for each in payloads)
        return [Payload(metadata={"encoding": b"zlib"}, data=each) for each in packed]

    async def decode(self, payloads):
        return [Payload.FromString(zlib.decompress(each.data)) for each in payloads]


@in_loop
async def test_a_live_run_is_read_and_answered_through_a_payload_codec(cluster, temporal_address):
    converter = dataclasses.replace(DataConverter.default, payload_codec=Compressing())
    client = await Client.connect(temporal_address, data_converter=converter)
    runner, released = type(cluster.runner())(client, task_queue=cluster.queue), asyncio.Event()
    asking = chain(double, ask, name="asking")
    flow = Workflow("f").parallel([asking, Step("held", released.wait)]).commit()
    async with runner.serving(flow):
        run = await runner.start(flow, 1)
        await until(runner.questions)
        await runner.answer(flow, run.id, {runner.questions()[0].id: YES})
        released.set()
        assert (await runner.wait(run.id)).output["asking"]["ship"]


@in_loop
async def test_a_worker_that_cannot_work_ends_its_block_with_the_reason(temporal_address):
    runner = TemporalRunner(await Client.connect(temporal_address, namespace="elsewhere"))
    with pytest.raises(RuntimeError, match="elsewhere"):
        async with runner.serving(chain(double)):
            await asyncio.Event().wait()
