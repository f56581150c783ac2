-- One row per patient. Patients without a site count as one more site.
WITH people AS (
    SELECT
        patient_id,
        site,
        patient_id IN (SELECT patient_id FROM relapses WHERE cohort = $cohort) AS relapsed,
        patient_id IN (SELECT patient_id FROM treatments WHERE cohort = $cohort) AS treated
    FROM patient_details WHERE cohort = $cohort
)
SELECT
    patient_id,
    site,
    bool_or(relapsed) OVER (PARTITION BY site) AS relapses_known,
    bool_or(treated) OVER (PARTITION BY site) AS treatments_known
FROM people
ORDER BY patient_id
