"""Reads files and databases as grids of text, and that text as values."""
