-- One row per eye and scan. `measured` holds its features, and whether they are enough to use.
WITH scans AS (
    SELECT
        cohort, patient_id, date, eye,
        min(site) AS site, min(sex) AS sex, min(age) AS age,
        min("group") AS "group", count(DISTINCT "group") > 1 AS groups_disagree,
        bool_or(bool_or(optic_neuritis))
            OVER (PARTITION BY patient_id, eye ORDER BY date) AS optic_neuritis,
        max(prnfl) AS prnfl, max(gcipl) AS gcipl,
        min((load_id, line)) AS first_row
    FROM oct
    WHERE cohort = $cohort
    GROUP BY cohort, patient_id, date, eye
)
SELECT
    concat_ws('|', patient_id, day_text(date, 'day'), eye) AS record_id,
    scans.site,
    coalesce(scans.sex, patients.sex) AS sex,
    coalesce(scans.age, years_between(patients.birth_date, date)) AS age,
    CASE
        WHEN groups_disagree THEN NULL
        WHEN "group" IS NOT NULL THEN "group"
        WHEN course IN ('RRMS', 'SPMS', 'PPMS', 'MS') THEN 'MS'
        WHEN course = 'control' THEN 'control'
    END AS label,
    CASE
        WHEN optic_neuritis THEN 'The eye has had optic neuritis'
        WHEN NOT has_every_layer THEN 'A layer is missing or mostly empty'
        WHEN groups_disagree THEN 'The rows of the scan disagree about its group'
        WHEN label IS NULL THEN 'Not recorded as MS or control'
    END AS exclusion,
    has_every_layer AND optic_neuritis IS NOT true AS scored,
    first_row[1] AS load_id,
    first_row[2] AS line,
    optic_neuritis,
    prnfl,
    gcipl,
    measured.* EXCLUDE (has_every_layer)
FROM scans
JOIN measured USING (patient_id, date, eye)
LEFT JOIN patients USING (cohort, patient_id)
