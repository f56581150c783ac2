"""Detecting damage, and making and restoring backups."""
