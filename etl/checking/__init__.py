"""Mapped sheets to checked rows, with what was wrong in them."""
