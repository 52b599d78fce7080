from pydantic_ai import Agent, RunContext
from pydantic_ai.models.test import TestModel

editor = Agent(TestModel(), system_prompt="Get slogans from `slogan_mill` and keep one.")
copywriter = Agent(TestModel(), output_type=list[str])


@copywriter.tool_plain(requires_approval=True)
def buy_survey(market: str) -> list[str]:
    return ["people like tea"]


@editor.tool
async def slogan_mill(ctx: RunContext[None], count: int) -> list[str]:
    r = await copywriter.run(f"Write {count} slogans.", usage=ctx.usage)
    return r.output


print(editor.run_sync("A slogan, please.").output)
