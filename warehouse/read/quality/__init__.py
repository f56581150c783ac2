"""Problems in the data, drift and the review queue."""
