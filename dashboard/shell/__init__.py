"""What every page needs: access control, error handling, and the choice of cohort and study."""
