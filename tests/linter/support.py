"""Projects on disk, and the entry points as users run them."""

import subprocess
import sys
from pathlib import Path

from wflint.selection import Selection
from wflint.session import Session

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


def findings_of(path, source=None):
    """What every rule finds in a file, before `# noqa`. `source` stands in for its content."""
    found = findings_in_files([path], {} if source is None else {path: source})
    return [finding for finding in found if finding.location.path == path]


def findings_in_files(paths, buffers=()):
    session = Session(Selection(extend_select=("AWF9",)), dict(buffers))
    findings, failures = session.check_before_noqa(paths)
    assert failures == []
    return findings


def run_module(module, *arguments, **options):
    command = [sys.executable, "-m", module, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def codes(concise_output):
    return [line.split()[1] for line in concise_output.splitlines()]
