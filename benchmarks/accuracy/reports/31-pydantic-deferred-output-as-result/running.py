import dataclasses
import json

from pydantic_ai.exceptions import ApprovalRequired, CallDeferred

_LET_THROUGH = (CallDeferred, ApprovalRequired)


class Ticket:
    status = "running"

    def close(self, status, result):
        self.status, self.result = status, result


def as_text(output):
    if dataclasses.is_dataclass(output):
        return json.dumps(dataclasses.asdict(output), default=str)
    return str(output)


async def _run_now(agent, brief, ticket):
    try:
        result = await agent.run(brief)
    except _LET_THROUGH:
        raise
    except Exception as exc:
        ticket.close("failed", str(exc))
        return f"failed: {exc}"
    text = as_text(result.output)
    ticket.close("completed", text)
    return text
