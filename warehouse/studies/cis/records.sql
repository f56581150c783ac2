-- One row per work-up.
WITH counted AS (
    SELECT
        *,
        [symptom_visual, symptom_sensory, symptom_motor, symptom_other] AS symptoms,
        len(list_filter(symptoms, lambda present: present)) AS present,
        len(list_filter(symptoms, lambda present: NOT present)) AS absent
    FROM cis
    WHERE cohort = $cohort
),
-- What the given symptoms imply is filled in here, so that no model assumes the opposite.
workups AS (
    SELECT
        *,
        coalesce(polysymptomatic, CASE WHEN present > 0 OR absent >= 3 THEN present > 1 END) AS several,
        CASE WHEN present > 0 AND (present > 1 OR NOT several) THEN false END AS unlisted_symptom
    FROM counted
)
SELECT
    patient_id AS record_id,
    patient_id,
    cis.date,
    cis.site,
    coalesce(cis.sex, patients.sex) AS sex,
    coalesce(cis.age, years_between(patients.birth_date, cis.date)) AS age,
    CASE WHEN second_attack OR converted THEN 'converted' WHEN NOT converted THEN 'not converted' END AS label,
    years_between(cis.date, extract_date) AS follow_up_years,
    CASE
        -- The patient had converted by the work-up, so there was nothing left to predict.
        WHEN second_attack THEN 'Already clinically definite MS, by a second attack'
        WHEN converted IS NULL THEN 'Outcome not recorded'
        -- Recent converters are excluded too. Keeping only them would teach the model that every
        -- recent work-up converts.
        WHEN cis.date > extract_date - INTERVAL 2 YEAR THEN 'Under two years of follow-up'
    END AS exclusion,
    second_attack IS NOT true AS scored,
    cis.load_id,
    cis.line,
    coalesce(cis.sex, patients.sex) = 'female' AS female,
    schooling_years, breastfed, varicella,
    coalesce(symptom_visual, unlisted_symptom) AS symptom_visual,
    coalesce(symptom_sensory, unlisted_symptom) AS symptom_sensory,
    coalesce(symptom_motor, unlisted_symptom) AS symptom_motor,
    coalesce(symptom_other, unlisted_symptom) AS symptom_other,
    several AS polysymptomatic,
    cis.symptom_visual AS recorded_symptom_visual,
    cis.symptom_sensory AS recorded_symptom_sensory,
    cis.symptom_motor AS recorded_symptom_motor,
    cis.symptom_other AS recorded_symptom_other,
    cis.polysymptomatic AS recorded_polysymptomatic,
    second_attack,
    oligoclonal_bands,
    llssep, ulssep, vep, baep,
    mri_periventricular, mri_cortical, mri_infratentorial, mri_spinal_cord
FROM workups cis
LEFT JOIN patients USING (cohort, patient_id)
LEFT JOIN extract_dates USING (cohort)
