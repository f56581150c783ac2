CREATE VIEW cohorts AS
SELECT cohort, simulated, (SELECT count(*) FROM patients p WHERE p.cohort = c.cohort) AS patients
FROM store.cohorts c;
COMMENT ON VIEW cohorts IS 'a named population, real or simulated.';

CREATE VIEW loads AS FROM store.loads;
COMMENT ON VIEW loads IS 'a file or sheet that was loaded into one table: its hash, who, when (UTC) and the counts.';

CREATE VIEW problems AS
SELECT cohort, table_name, file, sheet, line, patient_id, column_name, value, problem, action, load_id
FROM store.load_problems JOIN store.loads USING (load_id)
UNION ALL BY NAME
SELECT f.cohort, f.table_name, file, sheet, line, patient_id, problem, 'kept' AS action, load_id
FROM store.check_failures f LEFT JOIN store.loads USING (load_id);
COMMENT ON VIEW problems IS 'something wrong or suspect in a file, with its line and what was done about it.';
