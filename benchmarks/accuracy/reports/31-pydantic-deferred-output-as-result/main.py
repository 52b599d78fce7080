from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.models.test import TestModel
from running import Ticket, _run_now

clerk = Agent(TestModel(), output_type=[str, DeferredToolRequests])
lead = Agent(TestModel(), output_type=[str, DeferredToolRequests])
SPECIALISTS = {"clerk": clerk}


@clerk.tool_plain(requires_approval=True)
def void_invoice(number: int) -> str:
    return "voided"


@lead.tool_plain
async def task(brief: str) -> str:
    return await _run_now(SPECIALISTS["clerk"], brief, Ticket())


output = lead.run_sync("void it").output
print(type(output).__name__, str(output)[:120])
