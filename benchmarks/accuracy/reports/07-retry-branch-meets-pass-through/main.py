from typing import TypedDict

from langgraph.graph import END, START, StateGraph


class State(TypedDict):
    tries_l: int
    tries_r: int


def relay(state):
    print("relay")
    return state


def relay_l(state):
    n = state.get("tries_l", None)
    n += 1
    state["tries_l"] = n
    return {"tries_l": n}


def relay_r(state):
    n = state.get("tries_r", None)
    return {"tries_r": n + 1}


def again(state):
    if state["tries_r"] < 2:
        return "retry"
    return "ok"


flow = StateGraph(State)
flow.add_node("a", relay)
flow.add_node("l", relay_l)
flow.add_node("r", relay_r)
flow.add_node("z", relay)
flow.add_edge(START, "a")
flow.add_edge("a", "l")
flow.add_edge("a", "r")
flow.add_edge("l", "z")
flow.add_conditional_edges("r", again, {"retry": "r", "ok": "z"})
flow.add_edge("z", END)
print(flow.compile().invoke({"tries_l": 0, "tries_r": 0}))
