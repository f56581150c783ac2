-- Reasons to look at a champion's current predictions. Rebuilt whenever those change.
CREATE TABLE store.flags (
    study VARCHAR NOT NULL,
    cohort VARCHAR NOT NULL,
    run_id BIGINT NOT NULL,
    patient_id VARCHAR NOT NULL,
    prediction_id BIGINT NOT NULL,
    reason VARCHAR NOT NULL,
    -- The features concerned, for reasons that are about inputs.
    features VARCHAR[],
    weight DOUBLE NOT NULL
);

-- One row per flagged record.
CREATE TABLE store.queue (
    study VARCHAR NOT NULL,
    cohort VARCHAR NOT NULL,
    run_id BIGINT NOT NULL,
    patient_id VARCHAR NOT NULL,
    record_id VARCHAR NOT NULL,
    prediction_id BIGINT NOT NULL,
    site VARCHAR,
    reasons VARCHAR[] NOT NULL,
    weight DOUBLE NOT NULL,
    -- The patient's place in the queue, from 1.
    rank BIGINT NOT NULL,
    -- Of the inputs, label, predicted class and reasons. A review reopens when it changes.
    signature VARCHAR NOT NULL
);

-- A window is a cohort, a site or a period of it, or a site in a period.
CREATE TABLE store.drift (
    run_id BIGINT NOT NULL,
    study VARCHAR NOT NULL,
    cohort VARCHAR NOT NULL,
    reference_cohort VARCHAR NOT NULL,
    site VARCHAR,
    period VARCHAR,
    -- What was compared: a feature's 'value', its 'missingness', or the 'prediction'.
    kind VARCHAR NOT NULL,
    feature VARCHAR NOT NULL,
    n BIGINT NOT NULL,
    reference_n BIGINT NOT NULL,
    mean DOUBLE,
    reference_mean DOUBLE,
    effect DOUBLE,
    p_value DOUBLE,
    status VARCHAR NOT NULL
);

CREATE TABLE store.window_metrics (
    run_id BIGINT NOT NULL,
    study VARCHAR NOT NULL,
    cohort VARCHAR NOT NULL,
    site VARCHAR,
    period VARCHAR,
    metric VARCHAR NOT NULL,
    n BIGINT NOT NULL,
    value DOUBLE NOT NULL,
    ci_low DOUBLE,
    ci_high DOUBLE
);
