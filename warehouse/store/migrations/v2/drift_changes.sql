-- What a row compares: a 'window', the years of a lasting 'change', or the 'new' records.
ALTER TABLE store.drift ADD COLUMN compared VARCHAR DEFAULT 'window';
-- The reference's standard deviation. Null in rows of format 1.
ALTER TABLE store.drift ADD COLUMN spread DOUBLE;
-- For a year of all sites: its mean if nothing but the same patients' ageing had happened.
ALTER TABLE store.drift ADD COLUMN expected DOUBLE;
-- A change's start and end, and the first year of its figures, which is later if it was gradual.
-- For new records, `since` is the first year of their reference. Null sets no limit.
ALTER TABLE store.drift ADD COLUMN since INTEGER;
ALTER TABLE store.drift ADD COLUMN until INTEGER;
ALTER TABLE store.drift ADD COLUMN measured_from INTEGER;

-- The last prediction that a run had made when it was first monitored. Later records are new to it.
CREATE TABLE store.training_marks (run_id BIGINT NOT NULL, last_prediction_id BIGINT NOT NULL);
INSERT INTO store.training_marks SELECT run_id, max(prediction_id) FROM store.predictions GROUP BY run_id;
