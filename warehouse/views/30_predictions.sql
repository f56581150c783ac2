-- Each run's explained predictions whose records are still as they were. Only explained rows have
-- a scale, which is far quicker to test than their lists.
CREATE VIEW store.standing_predictions AS
FROM store.predictions WHERE scale IS NOT NULL AND NOT superseded;

-- Each record's one current prediction, which is the champion's. A record that a load has made
-- ineligible loses its prediction at once, without waiting for the next scoring.
CREATE VIEW store.current_predictions AS
SELECT c.study, r.classes, r.features, p.*
FROM store.champions c
JOIN store.runs r USING (run_id)
JOIN store.standing_predictions p USING (run_id, cohort)
ANTI JOIN store.unscored_records unscored
    ON unscored.study = c.study AND unscored.cohort = p.cohort AND unscored.record_id = p.record_id;

CREATE VIEW predictions AS
SELECT
    prediction_id, p.run_id, r.study, p.model,
    prediction_id IN (SELECT prediction_id FROM store.current_predictions) AS is_champion,
    p.cohort, patient_id, record_id, label, predicted, probability, base_value, output, scale,
    date, split, fold, superseded
FROM store.predictions p
JOIN store.runs r USING (run_id);
COMMENT ON VIEW predictions IS 'one model''s prediction for one record. `probability` is the positive class''s or, with three classes, the predicted one''s.';

CREATE VIEW shap_values AS
SELECT
    prediction_id,
    if(len(classes) = 2, classes[2], predicted) AS class,
    unnest(features) AS feature,
    unnest(inputs) AS feature_value,
    unnest(shap) AS shap
FROM store.predictions JOIN store.runs USING (run_id)
WHERE shap IS NOT NULL;
COMMENT ON VIEW shap_values IS 'one feature''s share of one prediction: `base_value + sum(shap) = output`, on the prediction''s `scale`.';

CREATE VIEW conformal_p_values AS
SELECT prediction_id, unnest(classes) AS class, unnest(p_values) AS p_value
FROM store.predictions JOIN store.runs USING (run_id)
WHERE p_values IS NOT NULL;
COMMENT ON VIEW conformal_p_values IS 'one class''s p-value for one prediction. The class is in the set when `p_value > 1 - confidence`.';
