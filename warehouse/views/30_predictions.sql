-- What pages read: each record's one current prediction, with its lists.
CREATE VIEW store.champion_predictions AS
SELECT c.study, r.classes, r.features, p.*
FROM store.champions c
JOIN store.runs r USING (run_id)
JOIN store.predictions p ON p.run_id = c.run_id AND p.cohort = c.cohort AND p.model = r.model
WHERE p.inputs IS NOT NULL AND NOT p.superseded;

CREATE VIEW predictions AS
SELECT
    prediction_id, p.run_id, r.study, p.model,
    c.run_id IS NOT NULL AND p.inputs IS NOT NULL AND NOT superseded AS is_champion,
    p.cohort, patient_id, record_id, label, predicted, probability, base_value, output, scale,
    date, split, fold, superseded
FROM store.predictions p
JOIN store.runs r USING (run_id)
LEFT JOIN store.champions c ON c.run_id = p.run_id AND c.cohort = p.cohort;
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
