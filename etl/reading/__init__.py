"""Files to grids of text, and text to values."""
