-- One row per patient and calendar year, from the first visit's to the last's.
WITH followed AS (FROM store.contacts WHERE cohort = $cohort AND first_visit <= seen_until),
years AS (
    SELECT
        cohort, patient_id, year,
        greatest(first_visit, make_date(year, 1, 1) - 1) AS opens,
        least(seen_until, make_date(year, 12, 31)) AS closes,
        least(greatest(make_date(year, 7, 1), first_visit), seen_until) AS midyear
    FROM (
        SELECT *, unnest(range(year(first_visit), year(seen_until) + 1))::INT AS year
        FROM followed WHERE time_axis(first_visit) = 'calendar'
    )
),
seen AS (
    SELECT
        patient_id, year(date) AS year, count(*) AS visits,
        -- Only a score that follows another can show worsening.
        bool_or(edss IS NOT NULL AND date > from_date AND date <= to_date) AS compared
    FROM visits JOIN followed USING (cohort, patient_id)
    LEFT JOIN (FROM observation WHERE kind = 'edss') USING (cohort, patient_id)
    WHERE date BETWEEN first_visit AND seen_until GROUP BY ALL
),
relapsed AS (
    SELECT patient_id, year(date) AS year, count(*) AS attacks
    FROM counted_relapses WHERE cohort = $cohort AND observed GROUP BY ALL
),
risen AS (
    SELECT patient_id, year(date) AS year, bool_or(confirmed) AS confirmed
    FROM store.edss_rises WHERE cohort = $cohort AND baseline = 'roving' AND months = 3 GROUP BY ALL
),
-- Scans without contrast are common, so a count of no new lesions is enough to call one quiet.
scanned AS (
    SELECT patient_id, year(date) AS year, count(new_t2_lesions) > 0 AS could_be_quiet,
           bool_or(scan_is_active(new_t2_lesions, gd_brain, gd_spine)) AS mri_activity
    FROM mri JOIN (FROM observation WHERE kind = 'mri') USING (cohort, patient_id)
    WHERE cohort = $cohort AND date BETWEEN from_date AND to_date GROUP BY ALL
),
treated AS (
    SELECT patient_id, year, main_treatment(span) AS taken
    FROM years JOIN treatment_spans span USING (cohort, patient_id)
    WHERE covers(span, midyear)
    GROUP BY patient_id, year
),
parts AS (
    SELECT
        patient_id, year,
        years_between(opens, closes) AS person_years,
        coalesce(seen.visits, 0)::INT AS visits,
        CASE WHEN relapse.from_date <= closes AND year <= year(relapse.to_date)
             THEN coalesce(attacks, 0)::INT END AS relapses,
        years_within(opens, closes, relapse.from_date, relapse.to_date) AS relapse_years,
        CASE WHEN midyear BETWEEN treatment.from_date AND treatment.to_date AND taken.end_unknown IS NOT true
             THEN coalesce(taken.drug_class, 'none') END AS treatment_class,
        relapses > 0 AS relapse_activity,
        -- A rise that is not confirmed, and was not refuted either, leaves the year unknown.
        CASE WHEN compared THEN if(confirmed IS NULL, false, nullif(confirmed, false)) END AS worsening,
        mri_activity,
        compared,
        could_be_quiet
    FROM years
    LEFT JOIN (FROM observation WHERE kind = 'relapses') relapse USING (cohort, patient_id)
    LEFT JOIN (FROM observation WHERE kind = 'treatments') treatment USING (cohort, patient_id)
    LEFT JOIN seen USING (patient_id, year)
    LEFT JOIN relapsed USING (patient_id, year)
    LEFT JOIN risen USING (patient_id, year)
    LEFT JOIN scanned USING (patient_id, year)
    LEFT JOIN treated USING (patient_id, year)
)
-- A year that could only ever fail, such as one with a relapse but no scan, would bias the share.
-- So would one that was followed too briefly to fail.
SELECT
    * EXCLUDE (compared, could_be_quiet),
    CASE WHEN person_years < 0.5 THEN 'followed for under half of the year'
         WHEN coalesce(relapse_years, 0) < 0.5 THEN 'relapses were not being recorded'
         WHEN compared IS NOT true THEN 'no EDSS to compare with an earlier score'
         WHEN worsening IS NULL THEN 'a rise in EDSS is not confirmed'
         WHEN could_be_quiet IS NOT true THEN 'no MRI scan with a count of new lesions'
    END AS why_no_neda,
    CASE WHEN why_no_neda IS NULL THEN NOT (relapse_activity OR worsening OR mri_activity) END AS neda
FROM parts
ORDER BY patient_id, year
