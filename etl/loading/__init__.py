"""Stores checked rows in the warehouse."""
