"""Questions about a study's records: first those that every study has, then each one's own."""
