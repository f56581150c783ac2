"""The records and summary tables of the `ocb` study."""
