"""The data half of the `prognosis` study."""
