-- One row per patient and calendar year, from the first visit's to the last's.
WITH followed AS (
    SELECT follow_up.* REPLACE (least(last_visit, extract_date) AS last_visit)
    FROM follow_up JOIN extract_dates USING (cohort)
    WHERE cohort = $cohort AND first_visit <= extract_date
),
years AS (
    SELECT
        patient_id, year, relapses IS NOT NULL AS relapses_known,
        greatest(first_visit, make_date(year, 1, 1) - 1) AS opens,
        least(last_visit, make_date(year, 12, 31)) AS closes,
        least(greatest(make_date(year, 7, 1), first_visit), last_visit) AS midyear
    FROM (SELECT *, unnest(range(year(first_visit), year(last_visit) + 1))::INT AS year FROM followed)
),
seen AS (
    SELECT
        patient_id, year(date) AS year, count(*) AS visits, count(edss) > 0 AS scored,
        -- Only a score that follows another can show worsening.
        scored AND sum(count(edss)) OVER (PARTITION BY patient_id ORDER BY year(date)) > 1 AS compared
    FROM visits JOIN followed USING (cohort, patient_id)
    WHERE date BETWEEN first_visit AND last_visit GROUP BY patient_id, year(date)
),
relapsed AS (
    SELECT patient_id, year(date) AS year,
           count(*) FILTER (date > first_visit AND date <= last_visit) AS during_follow_up
    FROM relapses JOIN followed USING (cohort, patient_id) GROUP BY ALL
),
worsened AS (
    SELECT patient_id, year(date) AS year, bool_or(confirmed) AS confirmed
    FROM worsening_events WHERE cohort = $cohort AND baseline = 'roving' GROUP BY ALL
),
-- Scans without contrast are common, so a count of no new lesions is enough to call one quiet.
scanned AS (
    SELECT patient_id, year(date) AS year, bool_or(
        if(greatest(new_t2_lesions, gd_brain, gd_spine) > 0, true, new_t2_lesions > 0)
    ) AS mri_activity, count(new_t2_lesions) > 0 AS could_be_quiet
    FROM mri WHERE cohort = $cohort GROUP BY ALL
),
treated AS (
    SELECT patient_id, year, main_treatment(span) AS taken
    FROM years JOIN treatment_spans span USING (patient_id)
    WHERE cohort = $cohort AND covers(span, midyear)
    GROUP BY patient_id, year
),
parts AS (
    SELECT
        patient_id, year,
        years_between(opens, closes) AS person_years,
        coalesce(seen.visits, 0)::INT AS visits,
        CASE WHEN years.relapses_known THEN coalesce(during_follow_up, 0)::INT END AS relapses,
        CASE WHEN treatments_known AND taken.end_unknown IS NOT true
             THEN coalesce(taken.drug_class, 'none') END AS treatment_class,
        CASE WHEN years.relapses_known THEN during_follow_up IS NOT NULL END AS relapse_activity,
        -- A worsening that awaits confirmation leaves the year unknown.
        CASE WHEN confirmed THEN true WHEN compared AND confirmed IS NULL THEN false END AS worsening,
        mri_activity,
        could_be_quiet
    FROM years
    JOIN (FROM patient_coverage WHERE cohort = $cohort) USING (patient_id)
    LEFT JOIN seen USING (patient_id, year)
    LEFT JOIN relapsed USING (patient_id, year)
    LEFT JOIN worsened USING (patient_id, year)
    LEFT JOIN scanned USING (patient_id, year)
    LEFT JOIN treated USING (patient_id, year)
)
-- A year that could only ever fail, such as one with a relapse but no scan, would bias the share.
-- So would one that was followed too briefly to fail.
SELECT
    * EXCLUDE (could_be_quiet),
    CASE WHEN could_be_quiet AND person_years >= 0.5 AND relapse_activity IS NOT NULL AND worsening IS NOT NULL
        THEN NOT (relapse_activity OR worsening OR mri_activity)
    END AS neda
FROM parts
ORDER BY patient_id, year
