-- One row per patient with a visit.
SELECT
    patient_id, site, first_visit, last_visit, visits,
    coalesce(years_between(first_visit, seen_until), 0) AS person_years,
    CASE WHEN from_date IS NOT NULL THEN coalesce(attacks, 0) END AS relapses,
    years_between(from_date, to_date) AS relapse_years,
    onset, first_spms_visit
FROM store.contacts
LEFT JOIN (FROM observation WHERE kind = 'relapses') USING (cohort, patient_id)
LEFT JOIN (SELECT cohort, patient_id, count(*) AS attacks FROM counted_relapses WHERE observed GROUP BY ALL)
    USING (cohort, patient_id)
WHERE cohort = $cohort AND first_visit IS NOT NULL
ORDER BY patient_id
