"""The rules for Google ADK."""
