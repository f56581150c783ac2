-- The last of the files and sheets that were loaded into the table together with this one.
ALTER TABLE store.loads ADD COLUMN last_load_id BIGINT;
UPDATE store.loads SET last_load_id = (
    SELECT max(load_id) FROM store.loads beside
    WHERE (beside.cohort, beside.table_name, beside.loaded_at) = (loads.cohort, loads.table_name, loads.loaded_at)
);

-- `problem_id` is a digest of the natural key, so it is the same in every export that has the fault.
ALTER TABLE store.problems ADD COLUMN problem_id VARCHAR;
ALTER TABLE store.problems ADD COLUMN details VARCHAR;
ALTER TABLE store.problems ADD COLUMN other_patient_id VARCHAR;

-- Every problem that there has been to ask a site about. It quotes no value.
CREATE TABLE store.raised_problems (
    cohort VARCHAR NOT NULL,
    problem_id VARCHAR NOT NULL,
    site VARCHAR,
    patient_id VARCHAR,
    problem VARCHAR NOT NULL,
    raised_at TIMESTAMP NOT NULL,
    fixed BOOLEAN NOT NULL,
    -- How often it has come back after being fixed.
    returns BIGINT NOT NULL
);
