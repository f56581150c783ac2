"""What stands around every page: the server, access, navigation and the page's scope."""
