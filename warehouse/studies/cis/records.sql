-- One row per work-up.
SELECT
    patient_id AS record_id,
    patient_id,
    cis.date,
    cis.site,
    coalesce(cis.sex, patients.sex) AS sex,
    coalesce(cis.age, years_between(patients.birth_date, cis.date)) AS age,
    CASE converted WHEN true THEN 'converted' WHEN false THEN 'not converted' END AS label,
    CASE WHEN converted IS NULL THEN 'Outcome not recorded' END AS exclusion,
    true AS scored,
    cis.load_id,
    cis.line,
    coalesce(cis.sex, patients.sex) = 'female' AS female,
    schooling_years, breastfed, varicella,
    symptom_visual, symptom_sensory, symptom_motor, symptom_other, polysymptomatic,
    oligoclonal_bands,
    llssep, ulssep, vep, baep,
    mri_periventricular, mri_cortical, mri_infratentorial, mri_spinal_cord
FROM cis
LEFT JOIN patients USING (cohort, patient_id)
WHERE cohort = $cohort
