"""The data half of the `treatment` study."""
