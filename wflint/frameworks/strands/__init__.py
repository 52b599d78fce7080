"""The front end for Strands Agents."""

PACKAGES = ("strands",)
DISTRIBUTIONS = ("strands-agents",)
