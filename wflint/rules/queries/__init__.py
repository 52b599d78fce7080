"""Questions about facts that several rules ask."""
