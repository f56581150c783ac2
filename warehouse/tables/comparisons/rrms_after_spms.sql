-- Each patient's first RRMS visit after SPMS began, so that one mistyped SPMS gives one problem.
WITH progressive AS (
    SELECT DISTINCT ON (patient_id) * FROM (
        SELECT patient_id, spms_date AS spms_from, spms_date_precision AS spms_from_precision
        FROM patients WHERE cohort = $cohort AND spms_date IS NOT NULL
        UNION ALL
        SELECT patient_id, date, date_precision FROM visits WHERE cohort = $cohort AND course = 'SPMS'
    )
    ORDER BY latest_day(spms_from, spms_from_precision), spms_from
)
SELECT
    patient_id, spms_from, spms_from_precision, min(date) AS date,
    if(count(*) > 1, format(' and {} more after it', count(*) - 1), '') AS and_later
FROM visits JOIN progressive USING (patient_id)
WHERE cohort = $cohort AND course = 'RRMS'
  AND earliest_day(visits.date, date_precision) > latest_day(spms_from, spms_from_precision)
GROUP BY patient_id, spms_from, spms_from_precision
