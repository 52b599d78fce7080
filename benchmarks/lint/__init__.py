"""The linter's benchmark: `python -m benchmarks.lint`."""
