"""From an edit to its findings in a real `wflint server`, and its memory. Linux only.

python -m benchmarks.server [--edits N] [FILE]

FILE is a module of a real project, which is edited only in the buffer.
"""

import argparse
import asyncio
import gc
import re
import statistics
import sys
import time
from pathlib import Path

import libcst
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from benchmarks.lint.inputs import STAGES_IN_500_LINES, workflow
from benchmarks.lint.tools import scratch_folder
from wflint.server.protocol import DEBOUNCE_SECONDS

_WITH_CONDITIONS = workflow(STAGES_IN_500_LINES)
_SOURCES = {
    "no conditions": _WITH_CONDITIONS.replace("4 if PROD else 1", "4"),
    "with conditions": _WITH_CONDITIONS,
}
_WARM_UP = 5


async def measure(title: str, source: str, edits: int, path: Path) -> None:
    client = LanguageClient("benchmark", "0")
    published: asyncio.Queue[types.PublishDiagnosticsParams] = asyncio.Queue()
    uri = path.as_uri()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
        lambda each: published.put_nowait(each) if each.uri == uri else None
    )
    await client.start_io(sys.executable, "-m", "wflint", "server")
    await client.initialize_async(
        types.InitializeParams(types.ClientCapabilities(), root_uri=path.parent.as_uri())
    )
    opened = types.TextDocumentItem(uri, "python", 0, source)
    client.text_document_did_open(types.DidOpenTextDocumentParams(opened))
    findings = len((await published.get()).diagnostics)

    waits, parses, memory = [], [], []
    for version in range(1, _WARM_UP + edits + 1):
        text = f"{source}\nEDIT = unknown_{version}()\n"
        change = types.DidChangeTextDocumentParams(
            types.VersionedTextDocumentIdentifier(version, uri),
            [types.TextDocumentContentChangeWholeDocument(text)],
        )
        start = time.perf_counter()
        client.text_document_did_change(change)
        answer = await published.get()
        answered = time.perf_counter()
        # Between edits, so that both see the same load on the machine.
        libcst.parse_module(text)
        parses.append(time.perf_counter() - answered)
        waits.append(answered - start - DEBOUNCE_SECONDS)
        memory.append(_resident_megabytes(client._server.pid))
        assert (answer.version, len(answer.diagnostics)) == (version, findings)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()

    print(f"{title}: {len(source.splitlines())} lines, {findings} findings, {edits} edits")
    wait, parse = (statistics.quantiles(each[_WARM_UP:], n=20) for each in (waits, parses))
    for name, index in (("median", 9), ("95th percentile", 18)):
        print(
            f"  {name}: {wait[index] * 1000:.0f} ms, a bare parse {parse[index] * 1000:.0f} ms,"
            f" {wait[index] / parse[index]:.1f} times"
        )
    print(f"  95th percentile against the median parse: {wait[18] / parse[9]:.1f} times")
    samples = memory[_WARM_UP - 1 :: max(1, edits // 5)]
    print(f"  memory, MB: {', '.join(f'{each:.1f}' for each in samples)}", flush=True)


def _resident_megabytes(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--edits", type=int, default=200)
    file, edits = (arguments := parser.parse_args()).file, arguments.edits
    gc.disable()  # A collection during a bare parse would flatter the server.
    with scratch_folder() as scratch:
        sources = {file.name: file.read_text("utf-8")} if file else _SOURCES
        for title, source in sources.items():
            asyncio.run(measure(title, source, edits, (file or scratch / "flow.py").absolute()))


if __name__ == "__main__":
    main()
