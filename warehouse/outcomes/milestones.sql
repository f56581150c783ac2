-- One row per patient and milestone. `left_out` says why a patient was never at risk of it.
-- `confirmable` holds each observed score that could be confirmed, and the level that `held` until then.
WITH disability AS (
    SELECT
        patient_id,
        'EDSS ' || level AS milestone,
        min(date) AS entry_date,
        min(date) FILTER (held >= level) AS reached_date,
        max(date) AS last_date,
        CASE WHEN count(kind) = 0 THEN 'no EDSS is recorded'
             WHEN reached_date = entry_date THEN 'already at the milestone when first scored'
             WHEN count(date) < 2 THEN 'too few EDSS scores to confirm a rise' END AS left_out
    FROM store.contacts
    LEFT JOIN (FROM observation WHERE kind = 'edss') USING (cohort, patient_id)
    LEFT JOIN confirmable USING (patient_id), (VALUES (4), (6)) levels(level)
    WHERE cohort = $cohort
    GROUP BY patient_id, level
),
conversion AS (
    SELECT
        patient_id, 'SPMS' AS milestone, first_visit, spms_from, seen_until,
        CASE WHEN spms_from <= first_visit THEN 'already SPMS at the first visit'
             WHEN spms_from IS NULL AND course = 'PPMS' THEN 'primary progressive MS'
             WHEN spms_from IS NULL AND course = 'SPMS' THEN 'SPMS without a date'
             WHEN nullif(course, 'MS') IS NULL AND NOT has_dated_conversion THEN 'courses are not recorded'
             WHEN seen_until <= first_visit THEN 'seen only once' END
    FROM patient_status JOIN store.contacts USING (cohort, patient_id) JOIN store.conversions USING (cohort)
    WHERE cohort = $cohort
)
SELECT
    patient_id,
    milestone,
    onset AS onset_date,
    entry_date,
    least(reached_date, last_date) AS end_date,
    coalesce(reached_date <= last_date, false) AS reached,
    CASE WHEN NOT has_ms(course) THEN 'neither MS nor CIS'
         WHEN first_visit IS NULL THEN 'no visit'
         ELSE left_out END AS left_out
FROM (FROM disability UNION ALL FROM conversion)
JOIN (FROM store.contacts WHERE cohort = $cohort) USING (patient_id)
JOIN patient_status USING (cohort, patient_id)
ORDER BY patient_id, milestone
