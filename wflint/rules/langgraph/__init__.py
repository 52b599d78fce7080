"""The rules for LangGraph."""
