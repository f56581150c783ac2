"""The data half of the `course` study."""
