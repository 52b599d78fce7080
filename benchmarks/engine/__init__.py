"""The engine's benchmark: `python -m benchmarks.engine`."""

import os

# Set here, so that it holds before any peer is imported, and in every child process.
os.environ.update(
    LANGSMITH_TRACING="false",
    LANGSMITH_TRACING_V2="false",
    LANGCHAIN_TRACING_V2="false",
    OTEL_SDK_DISABLED="true",
    DBOS__CLOUD="false",
)
