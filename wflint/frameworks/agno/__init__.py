"""The front end for Agno."""

PACKAGES = ("agno",)
