"""An abstract interpreter for Python. It knows no framework, and never runs checked code."""
