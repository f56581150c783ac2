-- One row per patient. Patients without a site count as one more site.
WITH people AS (
    SELECT
        patient_id,
        site,
        patient_id IN (SELECT patient_id FROM visits WHERE cohort = $cohort) AS seen,
        patient_id IN (SELECT patient_id FROM relapses WHERE cohort = $cohort) AS relapsed,
        patient_id IN (SELECT patient_id FROM treatments WHERE cohort = $cohort) AS treated
    FROM patient_details WHERE cohort = $cohort
)
SELECT
    patient_id,
    site,
    is_recorded(sum(relapsed::INT) OVER own_site, sum(seen::INT) OVER own_site) AS relapses_known,
    is_recorded(sum(treated::INT) OVER own_site, sum(seen::INT) OVER own_site) AS treatments_known
FROM people
WINDOW own_site AS (PARTITION BY site)
ORDER BY patient_id
