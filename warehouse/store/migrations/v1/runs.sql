CREATE TABLE store.runs (
    run_id BIGINT NOT NULL,
    study VARCHAR NOT NULL,
    trained_on VARCHAR NOT NULL,
    protocol VARCHAR NOT NULL,
    validated_on VARCHAR,
    -- The run's lead model: the one that is explained, and that may be champion.
    model VARCHAR NOT NULL,
    headline_metric VARCHAR NOT NULL,
    classes VARCHAR[] NOT NULL,
    features VARCHAR[] NOT NULL,
    simulated BOOLEAN NOT NULL,
    data_fingerprint VARCHAR NOT NULL,
    seed BIGINT NOT NULL,
    settings JSON NOT NULL,
    versions JSON NOT NULL,
    paper VARCHAR NOT NULL,
    paper_flaws VARCHAR NOT NULL,
    notes VARCHAR[] NOT NULL,
    trained_at TIMESTAMP NOT NULL,
    seconds DOUBLE NOT NULL,
    -- In the home's `models` folder. Null for a run that can never be, or no longer be, champion.
    model_file VARCHAR,
    pruned BOOLEAN NOT NULL DEFAULT false
);

CREATE TABLE store.models (
    run_id BIGINT NOT NULL,
    model VARCHAR NOT NULL,
    title VARCHAR NOT NULL,
    role VARCHAR NOT NULL,
    note VARCHAR NOT NULL
);

-- What a fitted model says about itself. Fold 0 is the model fitted on everyone.
CREATE TABLE store.model_details (
    run_id BIGINT NOT NULL,
    model VARCHAR NOT NULL,
    fold INTEGER NOT NULL,
    details JSON NOT NULL
);

CREATE TABLE store.metrics (
    run_id BIGINT NOT NULL,
    cohort VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    split VARCHAR NOT NULL,
    subgroup_by VARCHAR,
    subgroup VARCHAR,
    metric VARCHAR NOT NULL,
    value DOUBLE,
    ci_low DOUBLE,
    ci_high DOUBLE,
    patients BIGINT NOT NULL,
    records BIGINT NOT NULL
);

CREATE TABLE store.comparisons (
    run_id BIGINT NOT NULL,
    cohort VARCHAR NOT NULL,
    split VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    against VARCHAR NOT NULL,
    metric VARCHAR NOT NULL,
    difference DOUBLE,
    ci_low DOUBLE,
    ci_high DOUBLE,
    p_value DOUBLE
);

CREATE TABLE store.paper_figures (
    run_id BIGINT NOT NULL,
    model VARCHAR NOT NULL,
    split VARCHAR NOT NULL,
    metric VARCHAR NOT NULL,
    value DOUBLE NOT NULL
);

-- A study's own summary tables, each row as JSON. They hold nothing about single patients.
CREATE TABLE store.analyses (
    run_id BIGINT NOT NULL,
    name VARCHAR NOT NULL,
    position BIGINT NOT NULL,
    row JSON NOT NULL
);

-- The training cohort's records by why they were left out; null for those that were not.
CREATE TABLE store.exclusions (run_id BIGINT NOT NULL, exclusion VARCHAR, records BIGINT NOT NULL);

CREATE TABLE store.folds (run_id BIGINT NOT NULL, patient_id VARCHAR NOT NULL, fold INTEGER NOT NULL);

-- What the lead model of each fold saw of each feature, and what it assumes when one is missing.
CREATE TABLE store.training_ranges (
    run_id BIGINT NOT NULL,
    fold INTEGER NOT NULL,
    feature VARCHAR NOT NULL,
    low DOUBLE,
    high DOUBLE,
    missing_share DOUBLE NOT NULL,
    assumed DOUBLE
);

-- The lead model's mean absolute SHAP values over the training cohort.
CREATE TABLE store.importance (run_id BIGINT NOT NULL, feature VARCHAR NOT NULL, importance DOUBLE NOT NULL);

-- Lists follow the order of the run's classes or features. Only a lead model's rows have inputs.
CREATE TABLE store.predictions (
    prediction_id BIGINT NOT NULL,
    run_id BIGINT NOT NULL,
    model VARCHAR NOT NULL,
    split VARCHAR NOT NULL,
    cohort VARCHAR NOT NULL,
    patient_id VARCHAR NOT NULL,
    record_id VARCHAR NOT NULL,
    date DATE,
    fold INTEGER,
    label VARCHAR,
    exclusion VARCHAR,
    predicted VARCHAR NOT NULL,
    probability DOUBLE NOT NULL,
    probabilities DOUBLE[] NOT NULL,
    baseline_probabilities DOUBLE[],
    p_values DOUBLE[],
    inputs DOUBLE[],
    shap DOUBLE[],
    base_value DOUBLE,
    output DOUBLE,
    scale VARCHAR,
    steps JSON,
    -- True once the record has changed or gone. The row stays, as the run's evaluation used it.
    superseded BOOLEAN NOT NULL DEFAULT false
);

-- The state of a cohort's records when a run last predicted for them.
CREATE TABLE store.scorings (
    run_id BIGINT NOT NULL,
    cohort VARCHAR NOT NULL,
    fingerprint VARCHAR NOT NULL,
    scored_at TIMESTAMP NOT NULL
);

CREATE TABLE store.champions (study VARCHAR NOT NULL, cohort VARCHAR NOT NULL, run_id BIGINT NOT NULL);
