CREATE VIEW flags AS
SELECT prediction_id, reason, study, cohort, patient_id, record_id, features, f.weight, rank
FROM store.flags f JOIN store.queue USING (study, cohort, patient_id, prediction_id);
COMMENT ON VIEW flags IS 'a reason to look at a champion''s prediction. `rank` is the patient''s place in the review queue.';

-- The predictions that monitoring counts. Where a patient counts once, it is by their lowest `draw`,
-- which is a random record: their latest would always be from late in their disease.
CREATE OR REPLACE MACRO store.watched_among(predictions) AS TABLE
SELECT
    p.*,
    calendar_year(date) AS year,
    md5_number(record_id) AS draw,
    coalesce(prediction_id <= last_prediction_id, true) AS at_training,
    coalesce(first_id > last_prediction_id, false) AS is_new
FROM query_table(predictions) p
JOIN (
    SELECT run_id, cohort, record_id, min(prediction_id) AS first_id
    FROM query_table(predictions) WHERE scale IS NOT NULL GROUP BY ALL
) USING (run_id, cohort, record_id)
LEFT JOIN store.training_marks USING (run_id)
WHERE scale IS NOT NULL;

CREATE VIEW store.watched AS FROM store.watched_among('store.predictions');

-- A window is `in_change` if a lasting change of its site covers it.
CREATE VIEW store.drift_with_changes AS
SELECT w.*, c.run_id IS NOT NULL AS in_change, sign(c.effect) AS direction_of_change
FROM store.drift w
LEFT JOIN store.drift c
    ON w.compared = 'window' AND c.compared = 'change' AND c.status = 'alert'
    AND w.study = c.study AND w.cohort = c.cohort AND w.reference_cohort = c.reference_cohort
    AND w.kind = c.kind AND w.feature = c.feature AND w.site IS NOT DISTINCT FROM c.site
    AND coalesce(w.period::INTEGER >= c.since, true) AND coalesce(w.period::INTEGER <= c.until, true);

CREATE VIEW drift AS
SELECT
    study, cohort, reference_cohort, site, period,
    if(kind = 'missingness', feature || '_missing', feature) AS feature,
    n, effect, p_value,
    if(in_change AND period IS NOT NULL AND status = 'ok', 'alert', status) AS status,
    reference_n, mean, reference_mean, run_id
FROM store.drift_with_changes WHERE compared = 'window';
COMMENT ON VIEW drift IS 'one feature, its missingness or the `prediction`, compared between a window and its reference.';

CREATE VIEW drift_changes AS
SELECT
    study, cohort, compared, site, since, until, measured_from,
    if(kind = 'missingness', feature || '_missing', feature) AS feature,
    n, effect, p_value, status, reference_n, mean, reference_mean, run_id
FROM store.drift WHERE compared <> 'window';
COMMENT ON VIEW drift_changes IS 'a lasting change in one feature, or that feature in the records that came after training.';

CREATE VIEW window_metrics AS FROM store.window_metrics;
COMMENT ON VIEW window_metrics IS 'a champion''s measured or estimated performance in a cohort, site or period.';
