-- One row per patient and milestone that they had not reached when first seen.
-- `confirmable` holds each score that a later one could confirm, and the level that `held` until then.
WITH disability AS (
    SELECT
        patient_id,
        'EDSS ' || level AS milestone,
        min(date) AS entry_date,
        min(date) FILTER (held >= level) AS reached_date,
        max(date) AS last_date
    FROM confirmable, (VALUES (4), (6)) levels(level)
    GROUP BY patient_id, level
),
-- SPMS without a date has no place on a time axis.
conversion AS (
    SELECT patient_id, 'SPMS' AS milestone, first_visit, spms_from, last_visit
    FROM patient_status JOIN follow_up USING (cohort, patient_id)
    WHERE cohort = $cohort AND (spms_from IS NOT NULL OR course IN ('RRMS', 'CIS'))
)
SELECT
    patient_id,
    milestone,
    onset AS onset_date,
    entry_date,
    least(reached_date, last_date) AS end_date,
    coalesce(reached_date <= last_date, false) AS reached
FROM (FROM disability UNION ALL FROM conversion)
JOIN (FROM follow_up WHERE cohort = $cohort) USING (patient_id)
JOIN patient_status USING (cohort, patient_id)
WHERE least(reached_date, last_date) > entry_date AND has_ms(course)
ORDER BY patient_id, milestone
