import uuid

import streamlit as st
from graph import graph


def setup():
    if "config" not in st.session_state:
        st.session_state.config = {"configurable": {"thread_id": str(uuid.uuid4())}}


def main():
    setup()
    if text := st.chat_input("What would you like?"):
        graph.invoke({"messages": [text]}, st.session_state.config)
    if graph.get_state(st.session_state.config).next and st.button("Approve"):
        st.write(graph.invoke(None, st.session_state.config)["messages"][-1].content)


if __name__ == "__main__":
    main()
