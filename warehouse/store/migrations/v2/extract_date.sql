-- Null unless a load stated it. `extract_dates` has the day that is in force.
ALTER TABLE store.cohorts ADD COLUMN stated_extract_date DATE;
