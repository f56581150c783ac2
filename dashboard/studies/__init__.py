"""Views that are particular to one study."""
