"""The data half of the `oct` study."""
