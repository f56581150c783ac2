CREATE VIEW flags AS
SELECT prediction_id, reason, study, cohort, patient_id, record_id, features, f.weight, rank
FROM store.flags f JOIN store.queue USING (study, cohort, patient_id, prediction_id);
COMMENT ON VIEW flags IS 'a reason to look at a champion''s prediction. `rank` is the patient''s place in the review queue.';

CREATE VIEW drift AS
SELECT
    study, cohort, reference_cohort, site, period,
    if(kind = 'missingness', feature || '_missing', feature) AS feature,
    n, effect, p_value, status, reference_n, mean, reference_mean, run_id
FROM store.drift;
COMMENT ON VIEW drift IS 'one feature, its missingness or the `prediction`, compared between a window and its reference.';

CREATE VIEW window_metrics AS FROM store.window_metrics;
COMMENT ON VIEW window_metrics IS 'a champion''s measured or estimated performance in a cohort, site or period.';
