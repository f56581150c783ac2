-- One row per visit that can be a baseline, with the history that was known on its day.
--
-- As in `visit_history`, a visit sees an event only if the event is certainly not after it.
WITH stated AS (
    SELECT
        patient_id, date, site, load_id, line,
        earliest_day(date, date_precision) AS as_of,
        last_value(course IGNORE NULLS) OVER so_far AS visit_course,
        max(if(course IS NULL, NULL, date)) OVER so_far AS course_seen_on
    FROM visits
    WHERE cohort = $cohort
    WINDOW so_far AS (PARTITION BY patient_id ORDER BY date ROWS UNBOUNDED PRECEDING)
),
baselines AS MATERIALIZED (
    SELECT
        patient_id, date, as_of, stated.site, stated.load_id, stated.line, sex, worsened_on, is_recent,
        coalesce(last_observed_score - date >= 914, false) AS is_followed,
        -- SPMS without a date is not read back to earlier visits, where it would give the future away.
        nullif(course_on(
            date, nullif(patients.course, 'SPMS'), NULL::DATE, latest_day(spms_date, spms_date_precision),
            NULL::DATE, visit_course, course_seen_on, date
        ), 'MS') AS course_then,
        coalesce(relapse.from_date <= date, false) AND site_recorded_until(relapse.site_to_date, date)
            AND site_recorded_by(relapse.site_from_date, date - 730) AS relapses_known
    FROM (FROM store.worsening_after_visits WHERE cohort = $cohort)
    JOIN stated USING (patient_id, date)
    JOIN (SELECT cohort, patient_id, last_observed_score FROM store.contacts) USING (cohort, patient_id)
    LEFT JOIN patients USING (cohort, patient_id)
    LEFT JOIN (FROM observation WHERE kind = 'relapses') relapse USING (cohort, patient_id)
    WHERE has_ms(patients.course) AND has_ms(course_then)
),
relapsed AS (
    SELECT patient_id, visit.date, count(*) AS relapses
    FROM baselines visit JOIN counted_relapses relapse USING (patient_id)
    WHERE cohort = $cohort AND relapse.date > visit.date - 730
      AND latest_day(relapse.date, relapse.date_precision) <= as_of
    GROUP BY ALL
),
scanned AS (
    SELECT patient_id, visit.date, bool_or(scan_is_active(new_t2_lesions, gd_brain, gd_spine)) AS mri_activity
    FROM baselines visit JOIN mri USING (patient_id)
    WHERE cohort = $cohort AND mri.date > visit.date - 730
      AND latest_day(mri.date, mri.date_precision) <= as_of
    GROUP BY ALL
),
-- A worsening is known only from the visit that confirms it.
first_worsening AS (
    SELECT patient_id, min(confirmed_date) AS confirmed_date FROM worsening_events
    WHERE cohort = $cohort AND baseline = 'roving' AND confirmed
    GROUP BY patient_id
)
SELECT
    patient_id || '|' || day_text(date, 'day') AS record_id,
    patient_id, date, site, sex, age,
    -- An early worsening gets no label either, or the labelled recent visits would all be worsenings.
    CASE WHEN is_followed THEN if(worsened_on IS NULL, 'not worsened', 'worsened') END AS label,
    CASE
        WHEN is_followed THEN NULL
        WHEN is_recent THEN 'Too recent for the outcome to be known'
        ELSE 'Follow-up ended within two and a half years'
    END AS exclusion,
    true AS scored,
    load_id, line,
    worsened_on,
    course_then AS course,
    edss, female, disease_duration,
    -- Never null, since a model could learn from the gaps that SPMS without a date would leave.
    course_then IS NOT DISTINCT FROM 'SPMS' AS known_spms,
    course_then IS NOT DISTINCT FROM 'PPMS' AS known_ppms,
    edss_change_1y, edss_change_2y, edss_slope, edss_recent_mean, edss_highest,
    coalesce(confirmed_date <= date, false) AS worsened_before,
    CASE WHEN relapses_known THEN coalesce(relapses, 0)::INT END AS relapses_in_2_years,
    years_since_relapse,
    CASE WHEN on_second_line OR on_stem_cell THEN 2 ELSE on_first_line::INT END AS treatment_tier,
    mri_activity,
    sdmt, eq5d, msis29_physical
FROM baselines
JOIN (FROM visit_history WHERE cohort = $cohort) USING (patient_id, date)
LEFT JOIN relapsed USING (patient_id, date)
LEFT JOIN scanned USING (patient_id, date)
LEFT JOIN first_worsening USING (patient_id)
