"""Every question that a page, a report or a command asks. Each starts from a `Population`."""
