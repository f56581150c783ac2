-- A row that was set aside is in no table, so its problem keeps the row's own site cell.
ALTER TABLE store.load_problems ADD COLUMN site VARCHAR;
-- The row's key, but for patient_id, joined by ' | '. It outlasts the line number.
ALTER TABLE store.load_problems ADD COLUMN row_key VARCHAR;
