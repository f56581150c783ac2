CREATE VIEW robustness AS
SELECT run_id, r.study, r.trained_on AS cohort, r.model, x.* EXCLUDE (run_id)
FROM store.robustness x JOIN store.runs r USING (run_id);
COMMENT ON VIEW robustness IS 'a lead model''s headline metric with `noise_sd` standard deviations of noise on `features`. `difference` is from no noise, and `changed_share` is the share of predicted classes that changed.';

CREATE VIEW robustness_comparisons AS
SELECT run_id, r.study, r.trained_on AS cohort, x.* EXCLUDE (run_id)
FROM store.robustness_comparisons x JOIN store.runs r USING (run_id);
COMMENT ON VIEW robustness_comparisons IS 'one model''s headline metric with noise on every input, and its paired `difference` from the model `against`.';
