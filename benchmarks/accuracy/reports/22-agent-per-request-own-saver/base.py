import abc
from collections.abc import Mapping

from langgraph.types import Command

RESUME_KEY = "resume_with"


class GraphAgent(abc.ABC):
    def __init__(self, *, checkpointer=None):
        self.checkpointer = checkpointer

    @property
    @abc.abstractmethod
    def workflow(self): ...

    def _compile(self):
        return self.workflow.compile(checkpointer=self.checkpointer)

    def _input(self, run):
        if isinstance(run.state, Mapping) and RESUME_KEY in run.state:
            return Command(resume=run.state[RESUME_KEY])
        return {"messages": [run.prompt]}

    async def invoke(self, run):
        graph = self._compile()
        async for update in graph.astream(
            self._input(run), {"configurable": {"thread_id": run.thread_id}}
        ):
            yield update
