-- One row per visit with an EDSS. Unlike `visit_history`, this uses what was recorded later.
WITH recorded AS (
    SELECT
        patient_id,
        min(date) FILTER (course = 'SPMS') AS first_seen_as_spms,
        arg_max(nullif(course, 'MS'), date) AS last_course
    FROM visits
    WHERE cohort = $cohort
    GROUP BY patient_id
)
SELECT
    patient_id,
    date,
    'year' IN (date_precision, spms_date_precision)
        AND year(date) = year(spms_date) AS near_vague_conversion,
    people.course = 'SPMS' AND spms_date IS NULL AND first_seen_as_spms IS NULL AS undated_spms,
    CASE
        WHEN visits.course <> 'MS' THEN visits.course
        WHEN coalesce(people.course, last_course) IN ('PPMS', 'RIS', 'control', 'other')
            THEN coalesce(people.course, last_course)
        WHEN near_vague_conversion THEN NULL
        WHEN latest_day(date, date_precision) >= earliest_day(spms_date, spms_date_precision)
            THEN 'SPMS'
        WHEN date > first_seen_as_spms THEN NULL
        WHEN spms_date IS NOT NULL THEN 'RRMS'
        WHEN people.course IN ('RRMS', 'CIS') THEN people.course
    END AS course,
    spms_date IS NULL
        AND coalesce(people.course, last_course) IS NOT DISTINCT FROM 'RRMS'
        AND coalesce(last_course, 'RRMS') IN ('RRMS', 'CIS') AS still_relapsing,
    coalesce(date > last_visit - INTERVAL 2 YEAR, true) AS recent
FROM visits
JOIN recorded USING (patient_id)
JOIN (SELECT patient_id, last_visit FROM store.contacts WHERE cohort = $cohort) USING (patient_id)
LEFT JOIN (SELECT * REPLACE (nullif(course, 'MS') AS course) FROM patients WHERE cohort = $cohort) people USING (patient_id)
WHERE visits.cohort = $cohort AND edss IS NOT NULL
ORDER BY patient_id, date
