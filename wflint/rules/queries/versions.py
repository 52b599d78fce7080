"""The releases on which each framework's faults were seen."""

ADK = "google-adk 2.17.1"
AGNO = "agno 3.1.10"
LANGGRAPH = "langgraph 1.3.6 with langchain 1.7.1"
DEEP_AGENTS = f"{LANGGRAPH} and deepagents 0.7.32"
