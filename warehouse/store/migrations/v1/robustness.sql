-- The lead model's headline metric with noise on some of its held-out inputs.
CREATE TABLE store.robustness (
    run_id BIGINT NOT NULL,
    -- all, top or rest as noise grows; most_important or least_important as features are added;
    -- or alone, for one feature.
    curve VARCHAR NOT NULL,
    features VARCHAR[] NOT NULL,
    noise_sd DOUBLE NOT NULL,
    metric VARCHAR NOT NULL,
    value DOUBLE,
    ci_low DOUBLE,
    ci_high DOUBLE,
    -- From the same records without noise.
    difference DOUBLE,
    difference_low DOUBLE,
    difference_high DOUBLE,
    changed_share DOUBLE NOT NULL,
    patients BIGINT NOT NULL,
    records BIGINT NOT NULL,
    draws INTEGER NOT NULL
);

-- Models that a study sets side by side, with noise on every input.
CREATE TABLE store.robustness_comparisons (
    run_id BIGINT NOT NULL,
    comparison VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    title VARCHAR NOT NULL,
    against VARCHAR NOT NULL,
    noise_sd DOUBLE NOT NULL,
    metric VARCHAR NOT NULL,
    value DOUBLE,
    ci_low DOUBLE,
    ci_high DOUBLE,
    -- From the model `against`, under the same noise.
    difference DOUBLE,
    difference_low DOUBLE,
    difference_high DOUBLE,
    patients BIGINT NOT NULL,
    records BIGINT NOT NULL,
    draws INTEGER NOT NULL,
    note VARCHAR NOT NULL
);
