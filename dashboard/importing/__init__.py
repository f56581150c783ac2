"""The Import page's parts."""
