"""Everything that exists only for homes of an older format."""
