-- Three months is the usual confirmation.
SELECT * EXCLUDE (cohort, months) FROM worsening_by_confirmation WHERE cohort = $cohort AND months = 3
