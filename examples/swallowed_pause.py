from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


def approve(state):
    try:
        return {"approved": interrupt(f"Refund {state['amount']}?")}
    except Exception:
        return {"approved": state["amount"] < 100}


graph = StateGraph(dict).add_node(approve).add_edge(START, "approve").compile()
