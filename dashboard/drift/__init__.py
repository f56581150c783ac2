"""The Drift page's parts."""
