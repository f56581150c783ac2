-- A frozen cohort takes no more loads. Its file gave its patients no ids of their own.
ALTER TABLE store.cohorts ADD COLUMN frozen BOOLEAN DEFAULT false;
UPDATE store.cohorts SET frozen = true WHERE cohort IN (
    SELECT cohort FROM store.loads GROUP BY cohort
    HAVING arg_max(NOT list_contains(columns_read, 'patient_id'), load_id)
        OR arg_max(ids_made_up, load_id) AND count(DISTINCT table_name) = 1
);

-- 'calendar', 'age' or 'study day'. Null while the cohort has no times at all.
ALTER TABLE store.cohorts ADD COLUMN time_axis VARCHAR;

DELETE FROM store.counters WHERE starts_with(name, 'rows of ');
