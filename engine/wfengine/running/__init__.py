"""Interprets a committed workflow. It reaches the world through `port.Port` alone."""
