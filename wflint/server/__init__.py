"""A language server on standard input and output."""

import gc
import importlib
import io
import logging
import sys
import tempfile
from pathlib import Path

from wflint.rule_pages import all_pages
from wflint.server.inbox import Inbox
from wflint.server.protocol import Server
from wflint.session import Cache


def serve() -> int:
    """Serves one client. The status is 0 if it asked for a shutdown before it left."""
    # A process that lives for hours should not search its modules for garbage on every edit.
    importlib.import_module("wflint.extraction")
    importlib.import_module("wflint.source.parse")
    gc.freeze()
    gc.set_threshold(200_000)
    # pygls warns of each request that an editor cancels after it was answered.
    logging.getLogger("pygls").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory(prefix="wflint-rules-") as folder:
        for name, page in all_pages().items():
            Path(folder, name).write_text(page, encoding="utf-8")
        inbox = Inbox(io.FileIO(sys.stdin.fileno(), closefd=False))
        server = Server(Path(folder), Cache.of_user(), inbox)
        # pygls closes its stream on `exit`, and the command still has to flush the real one.
        with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
            server.start_io(inbox, stdout)
    return 0 if server.was_shut_down else 1
