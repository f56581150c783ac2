-- What a manager said about when a site recorded one kind of data. Without a row here,
-- `site_recording` follows the data.
CREATE TABLE store.stated_recording (
    cohort VARCHAR NOT NULL,
    site VARCHAR,
    kind VARCHAR NOT NULL,
    recorded BOOLEAN NOT NULL,
    -- Null if the site has always recorded it, or records none.
    from_date DATE,
    -- Null if the site still records it, or records none.
    to_date DATE,
    stated_by VARCHAR,
    stated_at TIMESTAMP
);
