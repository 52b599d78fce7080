from contextlib import asynccontextmanager


class GraphFunction:
    def __init__(self, *, description, graph):
        self.description = description
        self._graph = graph

    async def _call(self, value):
        try:
            return await self._graph.ainvoke(value.model_dump())
        except Exception as e:
            raise RuntimeError(f"workflow failed: {e}") from e


@asynccontextmanager
async def register(definition):
    graph = definition() if callable(definition) else definition
    yield GraphFunction(description="chat", graph=graph)
