"""The front end for Google's Agent Development Kit."""

PACKAGES = ("google.adk",)
