"""Training, scoring and calculating, from reading the warehouse to storing the results."""
