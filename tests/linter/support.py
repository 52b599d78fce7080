"""Projects on disk, and the doors as users run them."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

CLEAN = 'from wfengine import AgentStep\n\nlead = AgentStep("lead", prompt="Go.")\n'
# AWF201 on line 3.
BAD_KEY = 'from wfengine import AgentStep\n\nlead = AgentStep("a", prompt="Go.", resumable="a/b")\n'
# AWF201 on line 3 and AWF104 on line 4.
TWO_FAULTS = BAD_KEY + 'chat = AgentStep("chat", prompt="Go.", asks=True)\n'
# AWF901 on line 4.
UNRESOLVED = (
    "from not_installed import audit\nfrom wfengine import Workflow\n\n"
    'flow = Workflow("w").then(audit).commit()\n'
)


def write(folder, files):
    """Create `files`, a mapping from relative path to text or bytes."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def run_module(module, *arguments, **options):
    command = [sys.executable, "-m", module, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def codes(concise_output):
    return [line.split()[1] for line in concise_output.splitlines()]
