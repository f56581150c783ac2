-- A row that was set aside is in no table, so its problem keeps the row's own site cell.
ALTER TABLE store.load_problems ADD COLUMN site VARCHAR;
-- The row's key cells as written, but for patient_id, joined by ' | '. They outlast its line number.
ALTER TABLE store.load_problems ADD COLUMN row_key VARCHAR;
