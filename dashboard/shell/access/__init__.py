"""Who may come in, checked by the server at every request and before every action on a page."""
