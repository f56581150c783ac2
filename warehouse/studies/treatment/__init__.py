"""The records of the `treatment` study."""
