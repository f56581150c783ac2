"""Turns mapped sheets into checked rows, and records what was wrong with them."""
