"""The front end for pydantic-ai."""

PACKAGES = ("pydantic_ai",)
