"""Files to checked canonical tables, and simulators that write such files."""
