class GraphAdapter:
    def __init__(self, *, name, graph):
        self.name = name
        self.graph = graph

    def execute(self, *, thread_id, messages):
        return self._events({"configurable": {"thread_id": thread_id}}, messages)

    async def _events(self, config, messages):
        async for event in self.graph.astream_events({"messages": messages}, config, version="v2"):
            yield event["event"]
        pending = self.graph.get_state(config).tasks
        yield f"{len(pending)} pending"
