"""One agent turn on pydantic-ai, for steps and tasks alike. Importing it needs the extra."""

from wfengine.errors import Refused

try:
    import pydantic_ai
except ModuleNotFoundError as missing:
    if missing.name != "pydantic_ai":
        raise
    raise Refused(
        "agents need pydantic-ai: install wflint with its extra, as wflint[agents]"
    ) from None

pydantic_ai.BANNER_ENABLED = False  # It would print into a run's output, and check for updates.
