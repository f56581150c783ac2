-- One row per patient with a visit. A visit before birth is a slip, and one after a stated extract
-- date is yet to come. So the other outcomes read only visits from `first_visit` to `last_visit`.
WITH spans AS (
    SELECT
        patient_id, min(date) AS first_visit, max(date) AS last_visit, count(*) AS visits,
        min(date) FILTER (visits.course = 'SPMS') AS first_spms_visit,
        min(onset_by(date, date_precision, onset_date, onset_date_precision)) AS onset
    FROM visits LEFT JOIN patients USING (cohort, patient_id)
    LEFT JOIN extract_dates USING (cohort)
    WHERE cohort = $cohort AND (birth_date IS NULL OR date >= birth_date)
      AND date <= counted_until(extract_date, stated)
    GROUP BY patient_id
),
-- A relapse on the first day is what brought the patient in, so it would inflate the rate.
counted AS (
    SELECT patient_id, count(*) FILTER (date > first_visit AND date <= last_visit) AS relapses
    FROM relapses JOIN spans USING (patient_id)
    WHERE cohort = $cohort GROUP BY patient_id
)
SELECT
    patient_id, site, first_visit, last_visit, visits,
    years_between(first_visit, last_visit) AS person_years,
    CASE WHEN relapses_known THEN coalesce(counted.relapses, 0) END AS relapses,
    onset, first_spms_visit
FROM spans
JOIN patient_coverage USING (patient_id)
LEFT JOIN counted USING (patient_id)
WHERE cohort = $cohort
ORDER BY patient_id
