-- One row per patient. Where no extract date was stated, their own later rows still count.
-- An undated cohort has none, so each patient stands as at their last contact.
WITH people AS (
    SELECT
        patient_id, left_on, first_visit, first_spms_visit, course, spms_date,
        earliest_day(diagnosis_date, diagnosis_date_precision) AS diagnosed_from,
        kind IS NOT NULL AS treatments_observed, site_to_date,
        (SELECT time_axis <> 'calendar' FROM store.cohorts WHERE cohort = $cohort) AS undated,
        extract_date AS as_of,
        if(stated, extract_date, greatest(extract_date, last_contact)) AS today,
        counted_until(extract_date, stated) AS counts_until
    FROM patient_details
    JOIN store.contacts USING (cohort, patient_id)
    LEFT JOIN patients USING (cohort, patient_id)
    LEFT JOIN (FROM observation WHERE kind = 'treatments') USING (cohort, patient_id)
    LEFT JOIN extract_dates USING (cohort)
    WHERE cohort = $cohort
),
seen AS (
    SELECT
        patient_id,
        max(date) AS last_seen,
        max(date) FILTER (date <= as_of) AS seen_by_then,
        arg_max(edss, date) AS edss,
        max(date) FILTER (edss IS NOT NULL) AS edss_date,
        arg_max(visits.course, date) AS visit_course,
        max(date) FILTER (visits.course IS NOT NULL) AS course_seen_on
    FROM visits JOIN people USING (patient_id)
    WHERE cohort = $cohort AND date BETWEEN first_visit AND today GROUP BY patient_id
),
prescribed AS (
    SELECT patient_id, max(if(end_date <= today, end_date, start_date)) AS last_prescribed
    FROM treatments JOIN people USING (patient_id)
    WHERE cohort = $cohort AND start_date <= today GROUP BY patient_id
),
treated AS (
    SELECT patient_id, main_treatment(span) AS taken
    FROM treatment_spans span JOIN people USING (patient_id)
    WHERE cohort = $cohort AND covers(span, today) AND NOT end_unknown GROUP BY patient_id
),
relapsed AS (
    SELECT patient_id, max(date) AS last_relapse
    FROM counted_relapses JOIN people USING (patient_id) WHERE cohort = $cohort AND date <= today GROUP BY ALL
),
worsened AS (
    SELECT patient_id, max(date) FILTER (confirmed) AS last_worsening,
           max(confirmed_date) AS last_worsening_confirmed,
           max(date) FILTER (NOT confirmed) AS awaiting_confirmation
    FROM worsening_events JOIN people USING (patient_id)
    WHERE cohort = $cohort AND baseline = 'roving' AND date <= today GROUP BY ALL
),
gathered AS (
    SELECT
        *,
        course_on(
            counts_until, course, diagnosed_from, spms_date, first_spms_visit, visit_course, course_seen_on, last_seen
        ) AS latest_course,
        -- Nobody knows what a patient who is no longer seen takes, whatever their diagnosis.
        (treatments_observed OR last_prescribed IS NOT NULL)
            AND (site_recorded_until(site_to_date, today) OR taken.generic_name IS NOT NULL)
            AND is_active(NULL, left_on, coalesce(last_seen, last_prescribed), today) AS treatment_known
    FROM people
    LEFT JOIN seen USING (patient_id)
    LEFT JOIN prescribed USING (patient_id)
    LEFT JOIN treated USING (patient_id)
    LEFT JOIN relapsed USING (patient_id)
    LEFT JOIN worsened USING (patient_id)
)
SELECT
    patient_id,
    as_of,
    latest_course AS course,
    if(undated, NULL, is_active(latest_course, left_on, seen_by_then, as_of)) AS active,
    CASE WHEN least(spms_date, first_spms_visit) <= counts_until THEN least(spms_date, first_spms_visit) END
        AS spms_from,
    edss,
    edss_date,
    CASE WHEN treatment_known THEN coalesce(taken.generic_name, 'none') END AS treatment,
    CASE WHEN treatment_known THEN coalesce(taken.drug_class, 'none') END AS treatment_class,
    CASE WHEN treatment_known THEN taken.efficacy END AS efficacy,
    CASE WHEN treatment_known THEN taken.course_start END AS treatment_start,
    last_relapse,
    last_worsening,
    last_worsening_confirmed,
    awaiting_confirmation
FROM gathered
ORDER BY patient_id
