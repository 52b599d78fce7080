"""A mark on disk for each approved tool call, made before the call, so that none runs twice."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from wfengine.store.files import make_private_folder, open_private, sync_folder


class ApprovedCalls:
    """The calls of one decision. A model may use a call's id again in a later one."""

    def __init__(self, folder: Path, decision: str) -> None:
        self._folder = folder / "approvals"
        self._decision = decision

    def claim(self, call_id: str) -> bool:
        """True for exactly one caller, ever, in any process."""
        make_private_folder(self._folder)
        try:
            os.close(open_private(self._path(call_id), os.O_WRONLY | os.O_CREAT | os.O_EXCL))
        except FileExistsError:
            return False
        sync_folder(self._folder)
        return True

    def keep(self, call_id: str, result_json: bytes) -> None:
        self._path(call_id).write_bytes(result_json)

    def result_of(self, call_id: str, if_unfinished: Any) -> Any:
        try:
            return json.loads(self._path(call_id).read_bytes())
        except ValueError:
            return if_unfinished

    def _path(self, call_id: str) -> Path:
        digest = hashlib.sha256(json.dumps([self._decision, call_id]).encode()).hexdigest()
        return self._folder / f"{digest[:32]}.json"
