"""Access control, which the server applies to every request and every action on a page."""
