"""Checked rows into the warehouse."""
