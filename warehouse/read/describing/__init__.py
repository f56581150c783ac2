"""Populations side by side, as in Table 1, and what a report may say of small ones."""
