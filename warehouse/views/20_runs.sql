CREATE VIEW runs AS
SELECT * EXCLUDE (model_file), model_file IS NOT NULL AS has_models,
       ARRAY(SELECT exclusion FROM store.exclusions made
             WHERE made.run_id = runs.run_id AND exclusion IS NOT NULL ORDER BY 1) AS exclusion_reasons
FROM store.runs;
COMMENT ON VIEW runs IS 'a training job: its data fingerprint, settings, seed and library versions.';

CREATE VIEW champions AS
SELECT
    c.study, c.cohort, run_id, r.model, m.title, r.trained_on, s.scored_at,
    r.model_file IS NOT NULL AS has_models,
    s.fingerprint IS DISTINCT FROM now.fingerprint AS stale
FROM store.champions c
JOIN store.runs r USING (run_id)
JOIN store.models m USING (run_id, model)
LEFT JOIN store.scorings s USING (run_id, cohort)
LEFT JOIN store.record_sets now ON now.study = c.study AND now.cohort = c.cohort;
COMMENT ON VIEW champions IS 'the model whose predictions a study shows for a cohort. `stale` means that the data is newer.';

CREATE VIEW leaderboard AS
SELECT
    run_id, r.study, x.cohort, r.trained_on, r.protocol, x.model, split, metric, value, ci_low, ci_high,
    m.title, m.role, patients, records
FROM store.metrics x
JOIN store.models m USING (run_id, model)
JOIN store.runs r USING (run_id)
WHERE subgroup_by IS NULL;
COMMENT ON VIEW leaderboard IS 'one metric of one model, with its 95% interval. `cohort` is the one evaluated on.';

CREATE VIEW subgroup_metrics AS
SELECT run_id, r.study, x.* EXCLUDE (run_id)
FROM store.metrics x JOIN store.runs r USING (run_id)
WHERE subgroup_by IS NOT NULL;
COMMENT ON VIEW subgroup_metrics IS 'one metric within one sex, age band or site.';

CREATE VIEW comparisons AS FROM store.comparisons;
COMMENT ON VIEW comparisons IS 'the paired difference in a metric between `model` and `against`.';

CREATE VIEW analyses AS FROM store.analyses;
COMMENT ON VIEW analyses IS 'a row, as JSON, of a summary table that is particular to a study.';
