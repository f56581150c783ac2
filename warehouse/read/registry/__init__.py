"""What the registry knows of its patients, with no study or model."""
