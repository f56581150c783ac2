"""Names and commands, as both the pages and the command line spell them."""

import shlex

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


def command(verb: str, study: str, cohort: str, *options: str) -> str:
    return shlex.join(["ranvier", verb, study, "--cohort", cohort, *options])
