"""Runs, their evaluation and their predictions."""
