"""Charts, as pure functions from a frame to a figure."""
