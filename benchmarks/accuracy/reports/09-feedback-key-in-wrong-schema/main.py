from typing import Literal

from langgraph.checkpoint.memory import MemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt
from state import CourseState, MenuInput, MenuState


def plan_menu(state: MenuState):
    remarks = state.get("remarks_on_menu", None)
    print("planning with remarks:", remarks)
    return {"courses": ["soup", "pie"]}


def review(state: MenuState) -> Command[Literal["plan_menu", "cook"]]:
    reply = interrupt(f"Is this menu right? {state['courses']}")
    if isinstance(reply, bool) and reply is True:
        return Command(goto=[Send("cook", {"course": c}) for c in state["courses"]])
    if isinstance(reply, str):
        return Command(goto="plan_menu", update={"remarks_on_menu": reply})
    raise TypeError(type(reply))


def write_recipe(state: CourseState):
    print(state["course"])


course_builder = StateGraph(CourseState)
course_builder.add_node("write_recipe", write_recipe)
course_builder.add_edge(START, "write_recipe")

builder = StateGraph(MenuState, input_schema=MenuInput)
builder.add_node("plan_menu", plan_menu)
builder.add_node("review", review)
builder.add_node("cook", course_builder.compile())
builder.add_edge(START, "plan_menu")
builder.add_edge("plan_menu", "review")
graph = builder.compile(checkpointer=MemorySaver())

thread = {"configurable": {"thread_id": "m"}}
graph.invoke({"theme": "winter"}, thread)
graph.invoke(Command(resume="no soup"), thread)
