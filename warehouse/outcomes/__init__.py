"""Clinical outcomes, computed at each load. A module here declares its tables as `DERIVED`."""
