"""Noticing damage, and the backups that mend it."""
