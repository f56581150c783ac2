"""The records of the `cis` study."""
