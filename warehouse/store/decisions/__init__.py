"""What people decide, which cannot be recomputed: the durable store and its tables."""
