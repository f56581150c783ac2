-- One row per course of a disease-modifying drug, with what was known at its start and what followed.
-- `worsening_from_start` has each start's baseline EDSS and the first worsening from that baseline.
WITH starts AS (
    SELECT
        treatment_periods.*, first_spms_visit,
        row_number() OVER in_order::INT AS sequence,
        lag(generic_name) OVER in_order AS previous_drug,
        lead(generic_name) OVER in_order AS next_drug,
        -- Doses that ran out are a stop only once it is too late for the next to continue the course.
        end_unknown OR coalesce(stop_date + if(ran_out, $longest_gap_days::INT, 0) <= known_until, false)
            AS stopped,
        if(end_unknown, NULL, greatest(start_date, least(stop_date, acts_until, known_until))) AS last_day
    FROM treatment_periods JOIN (
        SELECT cohort, patient_id, first_spms_visit, least(treatment_known_until, site_to_date) AS known_until
        FROM store.contacts LEFT JOIN (FROM observation WHERE kind = 'treatments') USING (cohort, patient_id)
    ) USING (cohort, patient_id)
    WHERE cohort = $cohort AND disease_modifying
    WINDOW in_order AS (PARTITION BY patient_id ORDER BY start_date, generic_name)
),
observed AS (
    SELECT
        starts.*,
        CASE WHEN treatment.from_date <= last_day AND start_date <= treatment.to_date
             THEN greatest(treatment.from_date, start_date) END AS enters_on,
        CASE WHEN relapse.from_date <= last_day AND enters_on <= relapse.to_date
             THEN greatest(relapse.from_date, enters_on) END AS relapses_from,
        least(relapse.to_date, last_day) AS relapses_to,
        -- The year before a first visit is history, which a site takes only once it records relapses.
        start_date BETWEEN relapse.from_date AND relapse.to_date
            AND site_recorded_by(relapse.site_from_date, start_date - 365) AS year_before_is_known,
        coalesce(score.from_date <= start_date, false) AND NOT end_unknown AS worsening_is_observed
    FROM starts
    LEFT JOIN (FROM observation WHERE kind = 'treatments') treatment USING (cohort, patient_id)
    LEFT JOIN (FROM observation WHERE kind = 'relapses') relapse USING (cohort, patient_id)
    LEFT JOIN (FROM observation WHERE kind = 'edss') score USING (cohort, patient_id)
),
seen AS (
    SELECT
        patient_id, sequence,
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
        count(*) FILTER (is_on_drug) AS on_drug,
        min(date - start_date) FILTER (is_on_drug) AS days_to_first
    FROM (
        SELECT *, relapse.observed AND date > start_date AND date BETWEEN relapses_from AND relapses_to AS is_on_drug
        FROM observed JOIN counted_relapses relapse USING (cohort, patient_id)
    ) GROUP BY ALL
)
SELECT
    patient_id, generic_name, start_date, start_date_precision, sequence,
    (last_day - start_date)::INT AS days_on_drug,
    stopped, stop_reason, drug_class, efficacy, previous_drug, next_drug,
    own.site, own.sex,
    years_between(birth_date, start_date) AS age,
    years_between(onset_by(start_date, start_date_precision, onset_date, onset_date_precision), start_date)
        AS years_from_onset,
    course_on(
        start_date, course, earliest_day(diagnosis_date, diagnosis_date_precision), spms_date,
        first_spms_visit, visit_course, course_seen_on, last_seen
    ) AS course,
    baseline_edss,
    CASE WHEN year_before_is_known THEN coalesce(year_before, 0)::INT END AS relapses_year_before,
    CASE WHEN relapses_from IS NOT NULL THEN coalesce(on_drug, 0)::INT END AS relapses_on_drug,
    days_to_first::INT AS days_to_relapse,
    CASE WHEN worsening_is_observed AND worsened_on <= least(last_day, scored_until)
         THEN (worsened_on - start_date)::INT END AS days_to_worsening,
    (enters_on - start_date)::INT AS entry_day,
    (relapses_from - start_date)::INT AS relapse_entry_day,
    (relapses_to - relapses_from)::INT AS relapse_days,
    CASE WHEN worsening_is_observed AND baseline_edss IS NOT NULL
         THEN greatest(0, least(last_day, scored_until, worsened_on) - start_date)::INT END AS worsening_days
FROM observed
JOIN patient_details own USING (cohort, patient_id)
LEFT JOIN patients USING (cohort, patient_id)
LEFT JOIN seen USING (patient_id, sequence)
LEFT JOIN relapsed USING (patient_id, sequence)
LEFT JOIN (SELECT day AS start_date, * FROM worsening_from_start) USING (patient_id, start_date)
ORDER BY patient_id, sequence
