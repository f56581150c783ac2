"""Removing a patient or a cohort from every stored byte, even if the job is cut short."""
