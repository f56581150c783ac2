-- One row per patient. It is stored, since nearly every question that a page asks reads it.
SELECT
    status.* EXCLUDE (cohort),
    own.site,
    own.sex,
    patients.kept,
    coalesce(years_between(birth_date, least(coalesce(as_of, last_contact), exit_date)), stated_age) AS age,
    years_between(birth_date, onset_date) AS age_at_onset,
    years_between(birth_date, first_visit) AS age_at_first_visit,
    years_between(birth_date, earliest.start_date) AS age_at_first_treatment,
    calendar_year(onset_date) AS onset_year,
    CASE WHEN onset_year < 1990 THEN '1989 or earlier'
         ELSE onset_year // 10 || '0 to ' || onset_year // 10 || '9' END AS onset_era,
    calendar_year(diagnosis_date) AS diagnosis_year,
    CASE WHEN status.course IN ('CIS', 'RRMS', 'SPMS') THEN 'relapsing onset'
         WHEN status.course = 'PPMS' THEN 'progressive onset' END AS onset_course,
    coalesce(earliest.generic_name, if(treatments_known, 'none', NULL)) AS first_treatment,
    if(first_treatment = 'none', 'none', earliest.efficacy) AS first_efficacy,
    last_relapse > as_of - INTERVAL 24 MONTH AS recent_relapse,
    last_worsening > as_of - INTERVAL 24 MONTH AS recent_worsening,
    awaiting_confirmation > as_of - INTERVAL 24 MONTH AS recent_unconfirmed_worsening
FROM patient_status status
JOIN patient_details own USING (cohort, patient_id)
LEFT JOIN patients USING (cohort, patient_id)
LEFT JOIN patient_coverage USING (cohort, patient_id)
LEFT JOIN follow_up USING (cohort, patient_id)
LEFT JOIN (FROM treatment_starts WHERE sequence = 1) earliest USING (cohort, patient_id)
WHERE cohort = $cohort
ORDER BY patient_id
