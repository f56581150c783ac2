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
    -- A drug that was taken and stopped before the site began to record them would have no row.
    CASE WHEN recorded AND site_recorded_by(from_date, greatest(first_visit, diagnosis_date))
              AND site_recorded_until(to_date, last_visit)
         THEN earliest.generic_name IS NOT NULL END AS ever_treated,
    coalesce(earliest.generic_name, if(NOT ever_treated, 'none', NULL)) AS first_treatment,
    if(first_treatment = 'none', 'none', earliest.efficacy) AS first_efficacy,
    is_recent(last_relapse, as_of, 24) AS recent_relapse,
    is_recent(last_worsening_confirmed, as_of, 24) AS recent_worsening,
    awaiting_confirmation IS NOT NULL AS awaits_confirmation
FROM patient_status status
JOIN patient_details own USING (cohort, patient_id)
LEFT JOIN patients USING (cohort, patient_id)
LEFT JOIN follow_up USING (cohort, patient_id)
LEFT JOIN (FROM treatment_starts WHERE sequence = 1) earliest USING (cohort, patient_id)
JOIN (
    SELECT site AS recording_site, recorded, from_date, to_date FROM site_recording
    WHERE cohort = $cohort AND kind = 'treatments'
) ON recording_site IS NOT DISTINCT FROM own.site
WHERE cohort = $cohort
ORDER BY patient_id
