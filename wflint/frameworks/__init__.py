"""Front ends on the evaluator: each is a table from qualified name to what that name does."""

PACKAGES = ("wfengine",)
"""A file can hold a workflow only if it, or a module that it imports, names one of these."""
