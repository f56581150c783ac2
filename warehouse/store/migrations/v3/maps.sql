-- The whole map by which the sheet was read, as TOML.
ALTER TABLE store.loads ADD COLUMN column_map VARCHAR;

-- What a person gave or confirmed for a sheet, which the next sheet of that layout is read by.
-- The sheet's name and headers are digests.
CREATE TABLE store.layouts (
    cohort VARCHAR NOT NULL,
    load_id BIGINT NOT NULL,
    name VARCHAR NOT NULL,
    headers VARCHAR[] NOT NULL,
    column_map VARCHAR NOT NULL
);
