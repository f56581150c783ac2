WITH courses AS (
    -- One row per start of a drug in either arm, with what was known on that day.
    --
    -- An event counts only if it is certainly not after the start. So where a date is only a month
    -- or a year, the start stands at its first day (`as_of`) and the event at its last. The course,
    -- EDSS and relapses of `treatment_starts` are not used, since they allow hindsight.
    SELECT
        patient_id, sequence, generic_name, efficacy, start_date, start_date_precision, days_on_drug,
        site, sex, age, years_from_onset,
        earliest_day(start_date, start_date_precision) AS as_of,
        latest_day(start_date, start_date_precision) AS time_zero,
        count(*) OVER (PARTITION BY patient_id, start_date) > 1 AS with_another_drug
    FROM treatment_starts
),
starts AS (FROM courses WHERE $first IN (generic_name, efficacy) OR $second IN (generic_name, efficacy)),
treated AS (
    SELECT
        starts.patient_id, starts.sequence,
        count(DISTINCT earlier.generic_name) AS drugs,
        bool_or(earlier.efficacy = 'high') AS had_high_efficacy,
        -- Someone who has had one of the two drugs could not have been a new user of that one.
        bool_or(earlier.generic_name IN (starts.generic_name, $first, $second)) AS had_it_before
    FROM starts JOIN courses earlier
        ON earlier.patient_id = starts.patient_id AND earlier.time_zero < starts.as_of
    GROUP BY ALL
),
seen AS (
    SELECT
        patient_id, sequence,
        arg_max(nullif(course, 'MS'), date) AS visit_course,
        arg_max(edss, date) FILTER (date >= as_of - $oldest_baseline_days::INT) AS edss,
        max(date) FILTER (date >= as_of - $oldest_baseline_days::INT AND edss IS NOT NULL) AS edss_date
    FROM starts JOIN store.contacts USING (patient_id)
    JOIN (SELECT patient_id, date, date_precision, edss, course FROM visits) USING (patient_id)
    WHERE date >= first_visit AND latest_day(date, date_precision) <= as_of
    GROUP BY ALL
),
-- In `counted_relapses`, a vaguely dated relapse after the start may have absorbed one before it.
-- So relapses are joined into attacks here, among only those that were known at the start.
attacks AS (
    SELECT patient_id, sequence, as_of, unnest(list_reduce(
        list_sort(list([date])), lambda kept, later: if(is_same_attack(kept[-1], later[1]), kept, kept || later)
    )) AS date
    FROM starts JOIN relapses USING (patient_id)
    WHERE latest_day(date, date_precision) <= as_of
    GROUP BY patient_id, sequence, as_of
),
relapsed AS (
    SELECT patient_id, sequence, count(*) FILTER (date >= as_of - 365) AS in_one_year, count(*) AS in_two_years
    FROM attacks WHERE date >= as_of - 730 GROUP BY ALL
),
scanned AS (
    SELECT patient_id, sequence, bool_or(scan_is_active(new_t2_lesions, gd_brain, gd_spine)) AS is_active
    FROM starts JOIN mri USING (patient_id)
    WHERE date >= as_of - 365 AND latest_day(date, date_precision) <= as_of
    GROUP BY ALL
)
SELECT
    patient_id, start_date, time_zero, edss_date,
    days_on_drug - (time_zero - start_date) AS days_on_drug,
    $first IN (generic_name, efficacy) AS in_first_arm,
    CASE
        WHEN had_it_before THEN 'not a new user'
        WHEN start_date_precision = 'year' THEN 'the start is dated only to a year'
        WHEN seen.sequence IS NULL OR NOT coalesce(as_of >= observed.from_date AND start_date <= observed.to_date, false)
            THEN 'started outside recorded follow-up'
        WHEN with_another_drug THEN 'started two drugs on one day'
        WHEN NOT has_ms(visit_course) THEN $not_ms
    END AS reason,
    age, starts.sex, years_from_onset,
    CASE
        WHEN latest_day(spms_date, spms_date_precision) <= as_of AND visit_course IS DISTINCT FROM 'PPMS' THEN 'SPMS'
        WHEN visit_course IS NOT NULL THEN visit_course
        -- Of today's courses, only PPMS describes the onset, and so holds from the diagnosis.
        WHEN course = 'PPMS' AND latest_day(diagnosis_date, diagnosis_date_precision) <= as_of THEN course
        ELSE 'no progression recorded'
    END AS course,
    edss,
    -- The site's recording is used, since a patient's row in `observation` can depend on a later
    -- visit.
    coalesce(recorded AND site_recorded_by(relapses_from, time_zero), false) AS site_recorded_relapses,
    if(recorded AND site_recorded_by(relapses_from, as_of - 365), coalesce(in_one_year, 0), NULL) AS relapses_in_one_year,
    if(recorded AND site_recorded_by(relapses_from, as_of - 730), coalesce(in_two_years, 0), NULL) AS relapses_in_two_years,
    coalesce(drugs, 0) AS earlier_drugs,
    CASE WHEN had_high_efficacy THEN 'high' WHEN drugs > 0 THEN 'moderate' ELSE 'none' END AS earlier_tier,
    calendar_year(start_date) AS year,
    starts.site,
    CASE is_active WHEN true THEN 'active' WHEN false THEN 'not active' END AS mri_activity
FROM starts
LEFT JOIN treated USING (patient_id, sequence)
LEFT JOIN seen USING (patient_id, sequence)
LEFT JOIN relapsed USING (patient_id, sequence)
LEFT JOIN scanned USING (patient_id, sequence)
LEFT JOIN patients USING (patient_id)
LEFT JOIN (FROM observation WHERE kind = 'treatments') observed USING (patient_id)
LEFT JOIN (SELECT site, recorded, from_date AS relapses_from, to_date AS relapses_to FROM site_recording WHERE kind = 'relapses') recording
    ON recording.site IS NOT DISTINCT FROM starts.site AND site_recorded_until(relapses_to, time_zero)
ORDER BY patient_id, sequence
