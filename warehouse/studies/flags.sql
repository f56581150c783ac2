-- Flags that every study gets: prediction_id, reason, features and weight.
-- A weight of 1 is roughly a prediction that gives the recorded class one chance in three.
WITH predictions AS (
    SELECT
        *,
        conformal_classes(p_values, classes, $confidence) AS open_classes,
        probabilities[list_position(classes, label)] AS recorded_probability
    FROM store.current_predictions
    WHERE study = $study AND cohort = $cohort
),

-- For each fold, lists in the order of the run's features.
training AS (
    SELECT
        run_id,
        fold,
        list(low ORDER BY list_position(features, feature)) AS lows,
        list(high ORDER BY list_position(features, feature)) AS highs,
        -- A missing input is not flagged if it is often missing and matters little to the model.
        list(missing_share < 0.2 OR share >= 0.1 ORDER BY list_position(features, feature)) AS expected
    FROM store.training_ranges
    JOIN store.runs USING (run_id)
    JOIN (
        SELECT run_id, feature, importance / nullif(sum(importance) OVER (PARTITION BY run_id), 0) AS share
        FROM store.importance
    ) USING (run_id, feature)
    GROUP BY ALL
),

odd_inputs AS (
    SELECT
        prediction_id,
        list_filter(features, lambda feature, i: inputs[i] IS NULL AND expected[i]) AS missing,
        list_filter(features, lambda feature, i: inputs[i] NOT BETWEEN lows[i] AND highs[i] AND shap[i] <> 0) AS outside
    FROM predictions JOIN training USING (run_id, fold)
)

SELECT
    prediction_id,
    'contradicts the record' AS reason,
    NULL::VARCHAR[] AS features,
    -ln(greatest(recorded_probability, 0.001)) AS weight
FROM predictions
WHERE len(open_classes) = 1 AND open_classes[1] <> label

UNION ALL
SELECT prediction_id, 'fits no class', NULL, 0.2 FROM predictions WHERE len(open_classes) = 0

UNION ALL
SELECT prediction_id, 'fits more than one class', NULL, 0.05 FROM predictions WHERE len(open_classes) > 1

UNION ALL
SELECT prediction_id, 'disagrees with the plain baseline', NULL, 0.2
FROM predictions
WHERE abs(probability - baseline_probabilities[if(len(classes) = 2, 2, list_position(classes, predicted))]) >= 0.4
  -- A baseline that gives everyone the same answer has no opinion about this record.
  AND (SELECT count(DISTINCT baseline_probabilities[1]) > count(DISTINCT fold) FROM predictions)

UNION ALL
SELECT prediction_id, 'inputs outside the training range', outside, 0.2 FROM odd_inputs WHERE len(outside) > 0

UNION ALL
SELECT prediction_id, 'inputs missing', missing, 0.05 FROM odd_inputs WHERE len(missing) > 0
