"""The Cohort page's tabs."""
