-- One row per patient and year, on the year's day: 31 December, or the extract date in its own year.
-- Nothing that is dated after the day changes a row. The last columns are the indicators: each is
-- null where the patient does not count.
WITH people AS (
    SELECT
        patient_id, own.site, left_on, first_visit, last_visit, first_spms_visit, extract_date,
        course, spms_date, onset_date, first_relapse, first_scan, first_treatment, first_dmt,
        -- A year alone cannot time months: its midpoint would pass or fail by the leap day.
        if(diagnosis_date_precision = 'year', NULL, diagnosis_date) AS diagnosis_date
    FROM patient_details own
    JOIN extract_dates USING (cohort)
    LEFT JOIN patients USING (cohort, patient_id)
    LEFT JOIN follow_up USING (cohort, patient_id)
    LEFT JOIN (SELECT cohort, patient_id, min(date) AS first_relapse FROM relapses GROUP BY ALL)
        USING (cohort, patient_id)
    LEFT JOIN (SELECT cohort, patient_id, min(date) AS first_scan FROM mri GROUP BY ALL)
        USING (cohort, patient_id)
    LEFT JOIN (SELECT cohort, patient_id, min(start_date) AS first_treatment FROM treatments GROUP BY ALL)
        USING (cohort, patient_id)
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
coverage AS (
    SELECT
        sites.site, year,
        count(*) FILTER (first_visit <= day) AS patients,
        is_recorded(count(*) FILTER (first_relapse <= day), patients) AS relapses_known,
        is_recorded(count(*) FILTER (first_scan <= day), patients) AS scans_known,
        is_recorded(count(*) FILTER (first_treatment <= day), patients) AS treatments_known
    FROM (SELECT DISTINCT site, year, day FROM days) sites
    JOIN people ON people.site IS NOT DISTINCT FROM sites.site
    GROUP BY sites.site, year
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
    FROM relapses JOIN extract_dates USING (cohort)
    WHERE cohort = $cohort AND date <= extract_date GROUP BY ALL
),
scanned AS (
    SELECT DISTINCT patient_id, year FROM days JOIN mri USING (patient_id)
    WHERE cohort = $cohort AND date BETWEEN day - INTERVAL 24 MONTH AND day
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
        patient_id, so_far.site, so_far.year, day, scored, edss, taken,
        onset_date, diagnosis_date, first_dmt, scans_known, treatments_known,
        course_on(day, course, spms_date, first_spms_visit, visit_course, course_seen_on, last_seen)
            AS course_then,
        is_active(course_then, left_on, last_seen, day) AS active,
        CASE WHEN relapses_known THEN coalesce(relapses, 0)::INT END AS relapse_count,
        active AND treatments_known AND taken.end_unknown IS NOT true AS treatment_known,
        scanned.year IS NOT NULL AS was_scanned,
        treated_at_new_year.year IS NOT NULL AS was_treated
    FROM so_far
    JOIN people USING (patient_id)
    LEFT JOIN relapsed USING (patient_id, year)
    LEFT JOIN scanned USING (patient_id, year)
    LEFT JOIN treated USING (patient_id, year)
    LEFT JOIN treated_at_new_year USING (patient_id, year)
    JOIN coverage ON coverage.site IS NOT DISTINCT FROM so_far.site AND coverage.year = so_far.year
)
SELECT
    patient_id, site, year, day,
    day < make_date(year, 12, 31) AS partial,
    active,
    course_then AS course,
    edss,
    relapse_count AS relapses,
    CASE WHEN treatment_known THEN coalesce(taken.generic_name, 'none') END AS treatment,
    CASE WHEN treatment_known THEN coalesce(taken.drug_class, 'none') END AS treatment_class,
    CASE WHEN treatment_known THEN taken.efficacy END AS efficacy,

    CASE WHEN active THEN scored END AS edss_recorded,
    CASE WHEN active AND course_then = 'RRMS' AND scans_known THEN was_scanned END AS mri_in_24_months,
    CASE WHEN treatment_known AND course_then = 'RRMS' AND onset_date >= day - INTERVAL 15 YEAR
         THEN taken.disease_modifying IS true END AS treated_early_rrms,
    -- Until their 183 days are over, a patient could pass but not fail.
    CASE WHEN year(diagnosis_date + INTERVAL 6 MONTH) = year AND diagnosis_date + 183 <= day
              AND treatments_known AND has_ms(course_then) AND course_then IS DISTINCT FROM 'PPMS'
         THEN coalesce(first_dmt <= diagnosis_date + 183, false) END AS treated_within_6_months,
    CASE WHEN year(diagnosis_date) = year AND diagnosis_date <= day AND has_ms(course_then)
         THEN diagnosis_date <= onset_date + 365 END AS diagnosed_within_12_months,
    CASE WHEN treatment_known AND taken.disease_modifying AND was_treated
         THEN relapse_count = 0 END AS relapse_free_on_treatment
FROM states
WHERE active OR treated_within_6_months IS NOT NULL OR diagnosed_within_12_months IS NOT NULL
ORDER BY patient_id, year
