-- One row per patient with a visit, and whether they are overdue on the extract date. A yearly
-- visit is our rule. The MRI's is that of the indicator `mri_in_24_months`.
CREATE VIEW store.recalls AS
SELECT
    cohort, patient_id, last_visit,
    has_ms(status.course) AND coalesce(left_on > as_of, true)
        AND last_visit < as_of - INTERVAL 12 MONTH AS visit_overdue,
    mri_in_24_months IS false AS mri_overdue
FROM patient_status status
JOIN follow_up USING (cohort, patient_id)
JOIN patient_details USING (cohort, patient_id)
LEFT JOIN (SELECT cohort, patient_id, day AS as_of, mri_in_24_months FROM year_ends)
    USING (cohort, patient_id, as_of);
