"""Agent jobs outside a workflow, and the orchestrators built on them."""
