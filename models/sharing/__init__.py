"""Exporting a champion to another registry, and importing a model from one."""

MOST_MEGABYTES = 256
"""The limit for a model file, packed and unpacked. A forest on 22,748 patients fits within it."""
