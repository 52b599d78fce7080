"""The front end for the OpenAI Agents SDK."""

PACKAGES = ("agents",)
DISTRIBUTIONS = ("openai-agents",)
