"""The records and summary tables of the `oct` study."""
