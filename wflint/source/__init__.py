"""From files to a small immutable syntax tree, and from imports to files."""
