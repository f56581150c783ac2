"""Exporting a champion to another registry, and importing a model from one."""
