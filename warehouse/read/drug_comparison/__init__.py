"""Compares two drugs in new users: inclusion, weights and checks first, and only then the
outcomes."""
