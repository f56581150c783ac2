-- Relapses under 30 days after the one before.
SELECT patient_id, date, lag(date) OVER (PARTITION BY patient_id ORDER BY date) AS date_before
FROM relapses WHERE cohort = $cohort AND date_precision = 'day'
QUALIFY is_same_attack(date_before, date)
