-- A new home has no input tables yet. Their other columns are added from their declarations.
CREATE TABLE IF NOT EXISTS patients (cohort VARCHAR, patient_id VARCHAR);

-- In format 1, one simulated id among real ones made a cohort simulated.
UPDATE store.cohorts SET simulated = false
WHERE cohort IN (SELECT cohort FROM patients WHERE NOT starts_with(patient_id, 'SIM-'));
