-- One row per load as a person makes it: all the files and sheets that were stored together.
CREATE TABLE store.deliveries (
    cohort VARCHAR NOT NULL,
    first_load_id BIGINT NOT NULL,
    last_load_id BIGINT NOT NULL,
    earlier_extract_date DATE,
    -- Whether the rows that it displaced are still kept.
    can_be_undone BOOLEAN NOT NULL,
    undone_by VARCHAR,
    undone_at TIMESTAMP
);

-- An added row has one row here, without a column. An updated or removed one has one for each cell.
CREATE TABLE store.changes (
    cohort VARCHAR NOT NULL,
    load_id BIGINT NOT NULL,
    table_name VARCHAR NOT NULL,
    patient_id VARCHAR NOT NULL,
    row_key VARCHAR,
    action VARCHAR NOT NULL,
    column_name VARCHAR,
    old_value VARCHAR,
    new_value VARCHAR
);

-- So that a load that is undone has neither raised nor fixed any problem.
CREATE TABLE store.displaced_raised_problems AS SELECT *, 0::BIGINT AS displaced_by FROM store.raised_problems LIMIT 0;
