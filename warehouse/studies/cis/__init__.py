"""The data half of the `cis` study."""
