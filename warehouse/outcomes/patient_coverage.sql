-- One row per patient. Patients without a site count as one more site.
WITH first_sites AS (
    SELECT patient_id, arg_min(site, date) AS site FROM visits WHERE cohort = $cohort GROUP BY ALL
),
people AS (
    SELECT
        patient_id,
        coalesce(listed.site, first_sites.site) AS site,
        patient_id IN (SELECT patient_id FROM relapses WHERE cohort = $cohort) AS relapsed,
        patient_id IN (SELECT patient_id FROM treatments WHERE cohort = $cohort) AS treated
    FROM (FROM patients WHERE cohort = $cohort) listed
    FULL JOIN first_sites USING (patient_id)
)
SELECT
    patient_id,
    site,
    bool_or(relapsed) OVER (PARTITION BY site) AS relapses_known,
    bool_or(treated) OVER (PARTITION BY site) AS treatments_known
FROM people
ORDER BY patient_id
