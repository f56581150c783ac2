"""What stands around every page: access, error handling and the choice of cohort."""
