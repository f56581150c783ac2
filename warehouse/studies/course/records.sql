-- One row per visit with an EDSS: its history as known on the day, labelled with the recorded course.
WITH labelled AS (
    SELECT
        *,
        CASE WHEN course IN ('RRMS', 'SPMS') THEN course END AS label,
        still_relapsing AND recent AND label IS NOT DISTINCT FROM 'RRMS' AS unsettled
    FROM visit_courses
    WHERE cohort = $cohort
)
SELECT
    patient_id || '|' || day_text(date, 'day') AS record_id,
    patient_id,
    date,
    visits.site,
    sex,
    age,
    label,
    CASE
        WHEN labelled.course = 'PPMS' THEN 'Primary progressive MS'
        WHEN labelled.course NOT IN ('RRMS', 'SPMS') THEN 'Another diagnosis, or a control'
        WHEN undated_spms THEN 'SPMS without a date'
        WHEN label IS NULL AND near_vague_conversion THEN 'In the year of an inexactly dated conversion'
        WHEN label IS NULL THEN 'Course not recorded'
        -- SPMS too: keeping only those would teach that anything recently recorded means SPMS.
        -- Where follow-up is short, holding them back would remove most labelled visits.
        WHEN recent AND NOT short_follow_up THEN 'In the last two years of follow-up'
    END AS exclusion,
    labelled.course IS NULL OR label IS NOT NULL AS scored,
    visits.load_id,
    visits.line,
    still_relapsing,
    coalesce(unsettled, false) AS unsettled,
    visit_history.* EXCLUDE (cohort, patient_id, date, age)
FROM labelled
JOIN visit_history USING (cohort, patient_id, date)
JOIN visits USING (cohort, patient_id, date)
LEFT JOIN patients USING (cohort, patient_id)
LEFT JOIN store.follow_up_length USING (cohort)
