-- The probability that goes with `base_value`, where `scale` is a vote or a decision function.
ALTER TABLE store.predictions ADD COLUMN base_probability DOUBLE;

-- A forest's calibration is a straight line in log-odds, which its stored predictions lie on. A fold
-- with too few of them to draw it takes its run's slope.
UPDATE store.predictions SET base_probability = 1 / (1 + exp(slope * (vote - base) - stated))
FROM (
    SELECT
        prediction_id AS id,
        ln(probability / (1 - probability)) AS stated,
        ln((0.01 + 0.98 * output) / (0.99 - 0.98 * output)) AS vote,
        ln((0.01 + 0.98 * base_value) / (0.99 - 0.98 * base_value)) AS base,
        coalesce(
            nullif(regr_slope(stated, vote) OVER (PARTITION BY run_id, fold), 'NaN'),
            nullif(regr_slope(stated, vote) OVER (PARTITION BY run_id), 'NaN'),
            1
        ) AS slope
    FROM store.predictions
    WHERE scale = 'vote' AND probability > 0 AND probability < 1
)
WHERE prediction_id = id;

-- Whether the model explains its predictions, as a champion must.
ALTER TABLE store.models ADD COLUMN explainable BOOLEAN;
UPDATE store.models SET explainable = model NOT IN (
    'svm', 'knn', 'naive_bayes', 'neural_network', 'lstm', 'adaboost', 'kmeans', 'hyperplane_tree'
);
