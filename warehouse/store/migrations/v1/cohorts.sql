CREATE TABLE store.counters (name VARCHAR NOT NULL, last BIGINT NOT NULL);

CREATE TABLE store.cohorts (
    cohort VARCHAR NOT NULL,
    simulated BOOLEAN NOT NULL,
    -- Changes when anyone is erased, so that a job which read them can no longer publish.
    revision BIGINT NOT NULL
);

-- People whom later loads must skip, known only by a salted digest of their id.
CREATE TABLE store.withdrawn (cohort VARCHAR NOT NULL, salt VARCHAR NOT NULL, digest VARCHAR NOT NULL);

-- One row per sheet and the table that it fed.
CREATE TABLE store.loads (
    load_id BIGINT NOT NULL,
    cohort VARCHAR NOT NULL,
    table_name VARCHAR NOT NULL,
    file VARCHAR NOT NULL,
    sheet VARCHAR,
    sha256 VARCHAR NOT NULL,
    loaded_by VARCHAR NOT NULL,
    loaded_at TIMESTAMP NOT NULL,
    added BIGINT NOT NULL,
    updated BIGINT NOT NULL,
    unchanged BIGINT NOT NULL,
    removed BIGINT NOT NULL,
    set_aside BIGINT NOT NULL,
    ids_made_up BOOLEAN NOT NULL,
    columns_read VARCHAR[] NOT NULL,
    columns_ignored VARCHAR[] NOT NULL
);

-- What was wrong in a file, and what was done about it.
CREATE TABLE store.load_problems (
    load_id BIGINT NOT NULL,
    line BIGINT NOT NULL,
    patient_id VARCHAR,
    column_name VARCHAR,
    value VARCHAR,
    check_name VARCHAR NOT NULL,
    problem VARCHAR NOT NULL,
    action VARCHAR NOT NULL
);

-- The problems of the loads still in use, and the stored rows that fail a check.
CREATE TABLE store.problems (
    cohort VARCHAR NOT NULL,
    table_name VARCHAR NOT NULL,
    site VARCHAR,
    load_id BIGINT,
    line BIGINT,
    patient_id VARCHAR,
    column_name VARCHAR,
    value VARCHAR,
    check_name VARCHAR NOT NULL,
    problem VARCHAR NOT NULL,
    action VARCHAR NOT NULL
);

-- How many of a site's rows each check could judge.
CREATE TABLE store.checks (
    cohort VARCHAR NOT NULL,
    table_name VARCHAR NOT NULL,
    check_name VARCHAR NOT NULL,
    site VARCHAR,
    checked BIGINT NOT NULL
);

-- One row per study that a cohort has records for.
CREATE TABLE store.record_sets (
    study VARCHAR NOT NULL,
    cohort VARCHAR NOT NULL,
    patients BIGINT NOT NULL,
    records BIGINT NOT NULL,
    trainable BIGINT NOT NULL,
    fingerprint VARCHAR NOT NULL
);
