"""The Data quality page's parts."""
