-- One row per course of a disease-modifying drug, with what was known at its start and what followed.
WITH contacts AS (
    -- A recorded stop is itself a contact.
    SELECT patient_id,
           least(greatest(last_contact, max(end_date) FILTER (end_date <= coalesce(extract_date, end_date))),
                 left_on, extract_date) AS observed_until
    FROM treatments JOIN patient_details USING (cohort, patient_id)
    LEFT JOIN extract_dates USING (cohort)
    WHERE cohort = $cohort
    GROUP BY patient_id, last_contact, left_on, extract_date
),
starts AS (
    SELECT
        treatment_periods.*,
        row_number() OVER in_order::INT AS sequence,
        lag(generic_name) OVER in_order AS previous_drug,
        lead(generic_name) OVER in_order AS next_drug,
        end_unknown OR coalesce(acts_until <= observed_until, false) AS stopped,
        if(end_unknown, NULL, greatest(start_date, least(acts_until, observed_until))) AS last_day
    FROM treatment_periods JOIN contacts USING (patient_id)
    WHERE cohort = $cohort AND disease_modifying
    WINDOW in_order AS (PARTITION BY patient_id ORDER BY start_date, generic_name)
),
seen AS (
    SELECT
        patient_id, sequence,
        arg_max(edss, date) FILTER (date >= start_date - 365) AS baseline_edss,
        arg_max(course, date) AS visit_course,
        max(date) FILTER (course IS NOT NULL) AS course_seen_on,
        max(date) AS last_seen
    FROM starts JOIN visits USING (cohort, patient_id)
    WHERE date <= start_date GROUP BY ALL
),
relapsed AS (
    SELECT
        patient_id, sequence,
        count(*) FILTER (date BETWEEN start_date - 365 AND start_date) AS year_before,
        count(*) FILTER (date > start_date AND date <= last_day) AS on_drug,
        min(date - start_date) FILTER (date > start_date AND date <= last_day) AS days_to_first
    FROM starts JOIN relapses USING (cohort, patient_id) GROUP BY ALL
),
worsened AS (
    SELECT patient_id, sequence, min(date - start_date) AS days_to_worsening
    FROM starts JOIN worsening_events USING (cohort, patient_id)
    WHERE baseline = 'roving' AND confirmed AND date > start_date AND date <= last_day GROUP BY ALL
)
SELECT
    patient_id, generic_name, start_date, start_date_precision, sequence,
    (last_day - start_date)::INT AS days_on_drug,
    stopped, stop_reason, drug_class, efficacy, previous_drug, next_drug,
    own.site, own.sex,
    years_between(birth_date, start_date) AS age,
    years_between(onset_by(start_date, start_date_precision, onset_date, onset_date_precision), start_date)
        AS years_from_onset,
    course_on(start_date, course, spms_date, first_spms_visit, visit_course, course_seen_on, last_seen)
        AS course,
    baseline_edss,
    CASE WHEN relapses_known THEN coalesce(year_before, 0)::INT END AS relapses_year_before,
    CASE WHEN relapses_known AND NOT end_unknown THEN coalesce(on_drug, 0)::INT END AS relapses_on_drug,
    CASE WHEN relapses_known THEN days_to_first::INT END AS days_to_relapse,
    days_to_worsening::INT AS days_to_worsening
FROM starts
JOIN patient_details own USING (cohort, patient_id)
JOIN patient_coverage USING (cohort, patient_id)
LEFT JOIN patients USING (cohort, patient_id)
LEFT JOIN follow_up USING (cohort, patient_id)
LEFT JOIN seen USING (patient_id, sequence)
LEFT JOIN relapsed USING (patient_id, sequence)
LEFT JOIN worsened USING (patient_id, sequence)
ORDER BY patient_id, sequence
