"""Builds the engine's own nodes from source, for the engine's own checks to judge."""

PACKAGES = ("wfengine",)
