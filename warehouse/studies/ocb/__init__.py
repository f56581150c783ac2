"""The data half of the `ocb` study."""
