"""The timeline and the registry's tabs, which need no study or model."""
