-- One row per patient, with all that a population's conditions may ask about them.
CREATE VIEW store.people AS
SELECT
    patient_status.*,
    own.site,
    own.sex,
    coalesce(years_between(birth_date, least(as_of, exit_date)), stated_age) AS age,
    last_relapse > as_of - INTERVAL 24 MONTH AS recent_relapse,
    last_worsening > as_of - INTERVAL 24 MONTH AS recent_worsening,
    awaiting_confirmation > as_of - INTERVAL 24 MONTH AS recent_unconfirmed_worsening
FROM patient_status
JOIN patient_details own USING (cohort, patient_id)
LEFT JOIN patients USING (cohort, patient_id);
