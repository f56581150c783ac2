-- The cohort, in another registry, that an imported model was trained on. Null for other runs.
ALTER TABLE store.runs ADD COLUMN imported_from VARCHAR;
