-- One row per patient and year, on the year's day: 31 December, or the extract date in its own year.
-- It holds the facts that rules ask about. An unknown fact is null, and a `why_` column gives the reason.
WITH observed AS (
    SELECT
        patient_id,
        min(from_date) FILTER (kind = 'relapses') AS relapses_from,
        min(from_date) FILTER (kind = 'treatments') AS treatments_from,
        min(site_to_date) FILTER (kind = 'relapses') AS relapses_to,
        min(site_to_date) FILTER (kind = 'treatments') AS treatments_to
    FROM observation WHERE cohort = $cohort GROUP BY patient_id
),
people AS (
    SELECT
        patient_id, own.site, left_on, first_visit, last_visit, first_spms_visit, extract_date,
        course, spms_date, onset_date, first_dmt, observed.* EXCLUDE (patient_id),
        earliest_day(patients.diagnosis_date, diagnosis_date_precision) AS diagnosed_from,
        latest_day(patients.diagnosis_date, diagnosis_date_precision)
            < earliest_day(onset_date, onset_date_precision) AS diagnosed_before_onset,
        patients.diagnosis_date, diagnosis_date_precision = 'year' AS diagnosis_is_vague,
        -- Whoever stopped coming without a recorded exit left at their last contact.
        coalesce(left_on, if(is_active(NULL, NULL, last_contact, extract_date), NULL, last_contact)) AS lost_on
    FROM patient_details own
    JOIN extract_dates USING (cohort)
    JOIN store.contacts USING (cohort, patient_id)
    LEFT JOIN patients USING (cohort, patient_id)
    LEFT JOIN observed USING (patient_id)
    LEFT JOIN (
        SELECT cohort, patient_id, min(start_date) AS first_dmt
        FROM treatment_spans WHERE disease_modifying GROUP BY ALL
    ) USING (cohort, patient_id)
    WHERE cohort = $cohort
),
-- A patient may be active for two years after their last visit, and diagnosed before their first.
days AS (
    SELECT patient_id, site, year::INT AS year, least(make_date(year, 12, 31), extract_date) AS day
    FROM (
        SELECT *, unnest(list_distinct(list_concat(
            range(year(first_visit), year(last_visit) + 3),
            [year(diagnosis_date), year(diagnosis_date + INTERVAL 6 MONTH)]
        ))) AS year
        FROM people
    )
    WHERE year <= year(extract_date)
),
seen AS (
    SELECT
        patient_id, year(date) AS year, max(date) AS seen_on, arg_max(edss, date) AS edss,
        arg_max(visits.course, date) AS visit_course,
        max(date) FILTER (visits.course IS NOT NULL) AS course_seen_on
    FROM visits JOIN people USING (patient_id)
    WHERE cohort = $cohort AND date BETWEEN first_visit AND extract_date GROUP BY ALL
),
relapsed AS (
    SELECT patient_id, year(date) AS year, count(*) AS relapses
    FROM counted_relapses JOIN extract_dates USING (cohort)
    WHERE cohort = $cohort AND date <= extract_date GROUP BY ALL
),
treated AS (
    SELECT
        patient_id, year, main_treatment(span) AS taken
    FROM days JOIN treatment_spans span USING (patient_id) JOIN extract_dates USING (cohort)
    -- Whatever ended on an unknown day has ended by the extract date.
    WHERE cohort = $cohort AND covers(span, day) AND NOT (end_unknown AND day = extract_date)
    GROUP BY patient_id, year
),
treated_at_new_year AS (
    SELECT DISTINCT patient_id, year FROM days JOIN treatment_spans span USING (patient_id)
    WHERE cohort = $cohort AND covers(span, make_date(year, 1, 1)) AND disease_modifying AND NOT end_unknown
),
so_far AS (
    SELECT
        patient_id, site, year, day,
        seen_on IS NOT NULL AS seen_in_the_year,
        seen.edss IS NOT NULL AS scored,
        max(seen_on) OVER earlier AS last_seen,
        max(course_seen_on) OVER earlier AS course_seen_on,
        last_value(edss IGNORE NULLS) OVER earlier AS edss,
        last_value(visit_course IGNORE NULLS) OVER earlier AS visit_course
    FROM days LEFT JOIN seen USING (patient_id, year)
    WINDOW earlier AS (PARTITION BY patient_id ORDER BY year ROWS UNBOUNDED PRECEDING)
),
states AS (
    SELECT
        * EXCLUDE (people.site),
        course_on(day, course, diagnosed_from, spms_date, first_spms_visit, visit_course, course_seen_on, last_seen)
            AS course_then,
        is_active(course_then, left_on, last_seen, day) AS active,
        CASE WHEN taken.end_unknown THEN 'a drug ended on an unknown day'
             WHEN coalesce(treatments_from > day, true) OR treatments_to < day THEN 'treatments were not being recorded'
        END AS why_no_treatment,
        active AND why_no_treatment IS NULL AS treatment_known,
        CASE WHEN NOT seen_in_the_year THEN 'not seen in the year'
             WHEN first_visit > make_date(year, 1, 1) THEN 'first seen during the year'
             WHEN coalesce(relapses_from > make_date(year, 1, 1), true) OR relapses_to < day
                 THEN 'relapses were not being recorded'
        END AS why_no_relapses,
        diagnosis_date + 183 AS treatment_due,
        coalesce(first_dmt <= treatment_due, false) AS treated_in_time,
        treated_at_new_year.year IS NOT NULL AS was_treated
    FROM so_far
    JOIN people USING (patient_id)
    LEFT JOIN relapsed USING (patient_id, year)
    LEFT JOIN treated USING (patient_id, year)
    LEFT JOIN treated_at_new_year USING (patient_id, year)
),
diagnoses AS (
    SELECT
        *,
        (year(diagnosis_date) = year AND diagnosis_date <= day AND has_ms(course_then)) IS true
            AS diagnosed_in_year,
        CASE WHEN diagnosis_date IS NULL OR diagnosis_date > day THEN 'no date of diagnosis'
             -- A year alone cannot time months: its midpoint would pass or fail by the leap day.
             WHEN diagnosis_is_vague THEN 'only the year of diagnosis is known'
        END AS why_no_diagnosis,
        coalesce(why_no_diagnosis, CASE
            WHEN onset_date IS NULL THEN 'no date of onset'
            WHEN diagnosed_before_onset THEN 'the diagnosis is dated before onset'
        END) AS why_no_days_to_diagnosis,
        (year(diagnosis_date + INTERVAL 6 MONTH) = year AND treatment_due <= day
            AND has_ms(course_then) AND course_then IS DISTINCT FROM 'PPMS') IS true AS treatment_fell_due,
        coalesce(why_no_diagnosis, CASE
            -- Until their 183 days are over, a patient could pass but not fail.
            WHEN treatment_due > day THEN 'diagnosed under 183 days before'
            WHEN coalesce(first_visit > treatment_due, true) THEN 'not seen within 183 days of diagnosis'
            WHEN coalesce(treatments_from > treatment_due, true) OR treatments_to < treatment_due
                THEN 'treatments were not being recorded'
            WHEN lost_on < treatment_due AND NOT treated_in_time THEN 'left follow-up within the 183 days'
        END) AS why_not_timed
    FROM states
)
SELECT
    patient_id, site, year, day,
    day < make_date(year, 12, 31) AS partial,
    active,
    course_then AS course,
    edss,
    CASE WHEN why_no_relapses IS NULL THEN coalesce(relapses, 0)::INT END AS relapses,
    CASE WHEN treatment_known THEN coalesce(taken.generic_name, 'none') END AS treatment,
    CASE WHEN treatment_known THEN coalesce(taken.drug_class, 'none') END AS treatment_class,
    CASE WHEN treatment_known THEN taken.efficacy END AS efficacy,
    CASE WHEN active THEN why_no_treatment END AS why_no_treatment,
    why_no_relapses,
    scored AS edss_in_year,
    CASE WHEN treatment_known THEN taken.course_start END AS treatment_start,
    CASE WHEN treatment_known THEN taken.disease_modifying IS true END AS treated,
    CASE WHEN treatment_known THEN was_treated END AS treated_at_new_year,
    diagnosed_in_year,
    CASE WHEN why_no_days_to_diagnosis IS NULL THEN (diagnosis_date - onset_date)::INT END AS days_to_diagnosis,
    why_no_days_to_diagnosis,
    treatment_fell_due,
    CASE WHEN why_not_timed IS NULL THEN treated_in_time END AS treated_in_time,
    why_not_timed
FROM diagnoses
WHERE active OR treatment_fell_due OR diagnosed_in_year
ORDER BY patient_id, year
