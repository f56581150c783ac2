-- Brings `store.raised_problems` up to date with the cohort's problems.
MERGE INTO store.raised_problems known
USING (
    SELECT DISTINCT ON (problem_id)
        problem_id, site, patient_id, problem, other_patient_id,
        (SELECT max(loaded_at) FROM store.loads WHERE cohort = $cohort) AS loaded_at
    FROM (
        FROM store.problems JOIN (SELECT load_id, file, sheet FROM store.loads) USING (load_id)
        WHERE cohort = $cohort AND problem NOT IN $nothing_to_ask
        -- A flat sheet's line is asked about once, however many tables it fails in.
        QUALIFY table_name = max(table_name) OVER (PARTITION BY file, sheet, line, problem, column_name, patient_id)
    )
    ORDER BY site
) found
ON known.cohort = $cohort AND known.problem_id = found.problem_id
WHEN MATCHED THEN UPDATE SET site = found.site, paired_with = found.other_patient_id,
    returns = known.returns + known.fixed::INT, fixed = false
WHEN NOT MATCHED THEN INSERT
    VALUES ($cohort, found.problem_id, found.site, found.patient_id, found.problem, found.loaded_at, false, 0, found.other_patient_id)
WHEN NOT MATCHED BY SOURCE AND known.cohort = $cohort AND NOT known.fixed THEN UPDATE SET fixed = true
