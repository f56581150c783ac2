"""Ranvier's data: how it is declared, stored, derived and read."""
