"""Decides which cells of a sheet belong to which table and column."""
