"""How many findings are true, and how many reported faults are found."""
