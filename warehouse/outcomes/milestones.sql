-- One row per patient and milestone that they had not reached when first seen.
WITH scores AS (
    SELECT patient_id, date, edss,
           lead(edss) OVER (PARTITION BY patient_id ORDER BY date) AS next_edss
    FROM visits JOIN follow_up USING (cohort, patient_id)
    WHERE cohort = $cohort AND date >= first_visit AND edss IS NOT NULL
),
-- A level counts once the next score holds it, so the last score can only confirm.
disability AS (
    SELECT
        patient_id,
        'EDSS ' || level AS milestone,
        min(date) AS entry_date,
        min(date) FILTER (least(edss, next_edss) >= level) AS reached_date,
        max(date) AS last_date
    FROM scores, (VALUES (4), (6)) levels(level)
    WHERE next_edss IS NOT NULL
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
    onset_date,
    entry_date,
    least(reached_date, last_date) AS end_date,
    coalesce(reached_date <= last_date, false) AS reached
FROM (FROM disability UNION ALL FROM conversion)
LEFT JOIN (FROM patients WHERE cohort = $cohort) USING (patient_id)
WHERE least(reached_date, last_date) > entry_date
  AND has_ms(course)
ORDER BY patient_id, milestone
