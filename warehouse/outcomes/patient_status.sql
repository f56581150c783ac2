-- One row per patient. The extract date stands for today.
WITH followed AS (FROM follow_up WHERE cohort = $cohort),
today AS (SELECT max(extract_date) AS as_of FROM extract_dates WHERE cohort = $cohort),
seen AS (
    SELECT
        patient_id,
        max(date) FILTER (date <= as_of) AS seen_by_then,
        arg_max(edss, date) AS edss,
        max(date) FILTER (edss IS NOT NULL) AS edss_date,
        arg_max(course, date) AS latest_course,
        any_value(course) FILTER (date = last_visit) AS course_at_last_visit,
        min(date) FILTER (course = 'SPMS') AS first_spms_visit
    FROM visits JOIN followed USING (cohort, patient_id), today
    WHERE date >= first_visit GROUP BY patient_id
),
treated AS (
    SELECT patient_id, max((disease_modifying, start_date, generic_name, drug_class)) AS latest
    FROM treatment_periods, today
    WHERE cohort = $cohort AND drug_class NOT IN ('relapse treatment', 'symptomatic')
      AND (end_date IS NULL OR end_date >= as_of)
    GROUP BY patient_id
),
relapsed AS (
    SELECT patient_id, max(date) AS last_relapse FROM relapses WHERE cohort = $cohort GROUP BY ALL
),
worsened AS (
    SELECT patient_id, max(date) FILTER (confirmed) AS last_worsening,
           max(date) FILTER (NOT confirmed) AS awaiting_confirmation
    FROM worsening_events WHERE cohort = $cohort AND baseline = 'roving' GROUP BY ALL
),
people AS (
    SELECT *, treatments_known AND exit_date IS NULL AS treatment_known
    FROM patient_coverage LEFT JOIN patients USING (cohort, patient_id) WHERE cohort = $cohort
)
SELECT
    patient_id,
    as_of,
    coalesce(course_at_last_visit, if(spms_date IS NULL, course, 'SPMS'), latest_course) AS course,
    is_active(coalesce(course_at_last_visit, course, latest_course), exit_date, seen_by_then, as_of) AS active,
    least(spms_date, first_spms_visit) AS spms_from,
    edss,
    edss_date,
    CASE WHEN treatment_known THEN coalesce(latest[3], 'none') END AS treatment,
    CASE WHEN treatment_known THEN coalesce(latest[4], 'none') END AS treatment_class,
    CASE WHEN treatment_known THEN latest[2] END AS treatment_start,
    last_relapse,
    last_worsening,
    awaiting_confirmation
FROM people
CROSS JOIN today
LEFT JOIN seen USING (patient_id)
LEFT JOIN treated USING (patient_id)
LEFT JOIN relapsed USING (patient_id)
LEFT JOIN worsened USING (patient_id)
ORDER BY patient_id
