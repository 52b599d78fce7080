"""The rules for Agno."""
