from dataclasses import dataclass, field

from langchain_core.messages import AIMessage
from langgraph.graph import END, START, MessagesState, StateGraph


class DeskState(MessagesState):
    next_desk: str


@dataclass
class Desk:
    name: str
    hands_to: list = field(default_factory=list)

    def __call__(self, state):
        return {"messages": [AIMessage(f"{self.name} here")], "next_desk": self.name}


class Office:
    def __init__(self):
        self.desks = {"front": Desk("front", ["billing"]), "billing": Desk("billing", ["front"])}
        self.first_desk = "front"
        self.graph = StateGraph(DeskState)
        for desk in self.desks.values():
            self.graph.add_node(desk.name, desk)
        self.graph.add_conditional_edges(
            START, self.choose, {d.name: d.name for d in self.desks.values()}
        )
        for desk in self.desks.values():
            self.graph.add_conditional_edges(
                desk.name, self.choose, {other: other for other in desk.hands_to}
            )

    def choose(self, state):
        if not state["next_desk"]:
            return self.first_desk
        if isinstance(state["messages"][-1], AIMessage):
            return END
        return state["next_desk"]


Office().graph.compile().invoke({"messages": ["hi"], "next_desk": ""})
