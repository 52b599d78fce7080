"""A Python in which the frameworks themselves are installed."""

import os
import subprocess

import pytest

PYTHON = os.environ.get("WFLINT_FRAMEWORKS_PYTHON")
NO_TELEMETRY = {
    "AGNO_TELEMETRY": "false",
    "AWS_EC2_METADATA_DISABLED": "true",
    "LANGSMITH_TRACING": "false",
    "NO_GCE_CHECK": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}


def needs_frameworks(test):
    reason = "set WFLINT_FRAMEWORKS_PYTHON to a Python with tests/frameworks.txt installed"
    return pytest.mark.frameworks(pytest.mark.skipif(not PYTHON, reason=reason)(test))


def environment():
    return {**os.environ, **NO_TELEMETRY}


def run(program, folder, python=PYTHON):
    """Returns the exit status and all that was printed."""
    done = subprocess.run(
        [python, program],
        cwd=folder,
        env=environment(),
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    return done.returncode, done.stdout + done.stderr
