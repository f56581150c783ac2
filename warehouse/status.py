"""What the warehouse holds, and what to do next. Shared by `ranvier status` and the Overview."""

import shlex
from typing import Any

STUDY_STATUS = """
    SELECT
        study, cohort, c.simulated, s.patients, s.records, s.trainable,
        run_id, title, trained_on, stale, has_models, score.*
    FROM store.record_sets s
    JOIN store.cohorts c USING (cohort)
    LEFT JOIN champions USING (study, cohort)
    LEFT JOIN (
        SELECT run_id AS scored_run, metric, value, ci_low, ci_high
        FROM store.metrics JOIN store.runs USING (run_id, model)
        WHERE split = 'cv' AND metric = headline_metric AND subgroup_by IS NULL
    ) score ON scored_run = run_id
    ORDER BY c.simulated, cohort, s.records DESC, study
"""

AGAINST_BASELINE = """
    SELECT baseline.title, difference, c.ci_low, c.ci_high
    FROM store.runs r
    JOIN store.comparisons c USING (run_id, model)
    JOIN leaderboard baseline USING (run_id, split, metric)
    WHERE run_id = $run AND split = 'cv' AND metric = headline_metric
      AND baseline.model = against AND role = 'baseline' AND difference IS NOT NULL
    ORDER BY difference LIMIT 1
"""
"""A run's lead model against its strongest plain baseline."""

METRIC_NAMES = {
    "roc_auc": "AUC",
    "pr_auc": "Precision-recall AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "macro_f1": "Macro F1",
    "f1": "F1",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "brier": "Brier score",
}

SPLIT_NAMES = {
    "cv": "Cross-validation",
    "cv_subsample": "Cross-validation on a subsample",
    "test": "Test set",
    "external": "External cohort",
    "leave_site_out": "Each site left out",
}


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric.replace("_", " ").capitalize())


def split_name(split: str) -> str:
    return SPLIT_NAMES.get(split, split.replace("_", " ").capitalize())


def with_interval(row: dict[str, Any], key: str = "value", style: str = ".3f") -> str:
    if row[key] is None:
        return "–"
    return f"{row[key]:{style}} ({row['ci_low']:{style}} to {row['ci_high']:{style}})"


def command(verb: str, study: str, cohort: str, *options: str) -> str:
    return shlex.join(["ranvier", verb, study, "--cohort", cohort, *options])


def next_step(status: dict[str, Any]) -> str | None:
    """The command that a row of `STUDY_STATUS` calls for, if any."""
    if status["run_id"] is None or (status["stale"] and not status["has_models"]):
        return command("train", status["study"], status["cohort"])
    return command("score", status["study"], status["cohort"]) if status["stale"] else None


def judgement(comparison: dict[str, Any]) -> str:
    if comparison["ci_low"] > 0:
        return "better"
    return "worse" if comparison["ci_high"] < 0 else "within noise"
