-- One row per patient and year, on the year's day: 31 December, or the extract date in its own year.
-- Each indicator is null where the patient does not count. If it concerns them, or may do, but could
-- not be observed, `why_not_<indicator>` gives the reason.
WITH observed AS (
    SELECT
        patient_id,
        min(from_date) FILTER (kind = 'relapses') AS relapses_from,
        min(from_date) FILTER (kind = 'treatments') AS treatments_from,
        min(from_date) FILTER (kind = 'mri') AS scans_from,
        min(site_from_date) FILTER (kind = 'mri') AS site_scans_from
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
        active AND coalesce(course_then, 'RRMS') = 'RRMS' AS may_have_active_rrms,
        CASE WHEN taken.end_unknown THEN 'a drug ended on an unknown day'
             WHEN coalesce(treatments_from > day, true) THEN 'treatments were not being recorded'
        END AS why_no_treatment,
        active AND why_no_treatment IS NULL AS treatment_known,
        CASE WHEN NOT seen_in_the_year THEN 'not seen in the year'
             WHEN first_visit > make_date(year, 1, 1) THEN 'first seen during the year'
             WHEN coalesce(relapses_from > make_date(year, 1, 1), true) THEN 'relapses were not being recorded'
        END AS why_no_relapses,
        diagnosis_date + 183 AS treatment_due,
        coalesce(first_dmt <= treatment_due, false) AS treated_in_time,
        scanned.year IS NOT NULL AS was_scanned,
        treated_at_new_year.year IS NOT NULL AS was_treated
    FROM so_far
    JOIN people USING (patient_id)
    LEFT JOIN relapsed USING (patient_id, year)
    LEFT JOIN scanned USING (patient_id, year)
    LEFT JOIN treated USING (patient_id, year)
    LEFT JOIN treated_at_new_year USING (patient_id, year)
),
judged AS (
    SELECT
        *,
        indicator(active, NULL::VARCHAR, scored) AS indicator_edss_recorded,
        indicator(
            may_have_active_rrms,
            CASE WHEN course_then IS NULL THEN 'the course at the time is unknown'
                 WHEN scans_from IS NULL OR NOT site_recorded_by(site_scans_from, months_later(day + 1, -24))
                 THEN 'scans had not been recorded for 24 months' END,
            was_scanned
        ) AS indicator_mri_in_24_months,
        indicator(
            may_have_active_rrms AND coalesce(onset_date >= day - INTERVAL 15 YEAR, true),
            CASE WHEN course_then IS NULL THEN 'the course at the time is unknown'
                 WHEN onset_date IS NULL THEN 'no date of onset'
                 ELSE why_no_treatment END,
            taken.disease_modifying IS true
        ) AS indicator_treated_early_rrms,
        -- Until their 183 days are over, a patient could pass but not fail. A year alone cannot time
        -- months: its midpoint would pass or fail by the leap day.
        indicator(
            year(diagnosis_date + INTERVAL 6 MONTH) = year AND treatment_due <= day
                AND has_ms(course_then) AND course_then IS DISTINCT FROM 'PPMS',
            CASE WHEN diagnosis_is_vague THEN 'only the year of diagnosis is known'
                 WHEN coalesce(first_visit > treatment_due, true) THEN 'not seen within 183 days of diagnosis'
                 WHEN coalesce(treatments_from > treatment_due, true) THEN 'treatments were not being recorded'
                 WHEN lost_on < treatment_due AND NOT treated_in_time THEN 'left follow-up within the 183 days' END,
            treated_in_time
        ) AS indicator_treated_within_6_months,
        indicator(
            year(diagnosis_date) = year AND diagnosis_date <= day AND has_ms(course_then),
            CASE WHEN diagnosis_is_vague THEN 'only the year of diagnosis is known'
                 WHEN onset_date IS NULL THEN 'no date of onset'
                 WHEN diagnosed_before_onset THEN 'the diagnosis is dated before onset' END,
            diagnosis_date <= onset_date + 365
        ) AS indicator_diagnosed_within_12_months,
        indicator(
            active AND (NOT treatment_known OR taken.disease_modifying AND was_treated),
            coalesce(why_no_treatment, why_no_relapses),
            relapses IS NULL
        ) AS indicator_relapse_free_on_treatment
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
    struct_extract(COLUMNS('^indicator_(.*)'), 'met') AS '\1',
    struct_extract(COLUMNS('^indicator_(.*)'), 'why_not') AS 'why_not_\1'
FROM judged
WHERE active OR indicator_treated_within_6_months IS NOT NULL OR indicator_diagnosed_within_12_months IS NOT NULL
ORDER BY patient_id, year
