"""Names and commands, as both the pages and the command line spell them."""

import re
import shlex
import sys

PLAIN_ARGUMENT = re.compile(r"[\w./:+-]+")
# Between double quotes, a Unix shell still acts on these.
UNIX_SPECIALS = re.compile(r'["$`\\!]')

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

IMPORTED = "imported"
"""The `protocol` of a run whose model was trained elsewhere."""

SPLIT_NAMES = {
    "cv": "Cross-validation",
    "cv_subsample": "Cross-validation on a subsample",
    "test": "Test set",
    "external": "External cohort",
    "leave_site_out": "Each site left out",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric.replace("_", " ").capitalize())


def split_name(split: str) -> str:
    return SPLIT_NAMES.get(split, split.replace("_", " ").capitalize())


def command(verb: str, study: str, cohort: str, *options: str) -> str:
    """The command line that runs a job on one study of a cohort."""
    return command_line(verb, study, "--cohort", cohort, *options)


def remake_command(study: str, cohort: str, protocol: str) -> str:
    """The command line that makes a run's models again, in the way that they were first made."""
    if protocol == IMPORTED:
        return command_line("import-model", "FILE", "--cohort", cohort)
    return command("train", study, cohort)


def command_line(*arguments: str) -> str:
    """A `ranvier` command to suggest, which can be pasted into this computer's terminal."""
    return " ".join(["ranvier", *map(as_argument, arguments)])


def as_argument(text: str) -> str:
    """The text, in quotes if it needs them. Windows' prompt knows only double quotes."""
    if PLAIN_ARGUMENT.fullmatch(text):
        return text
    if sys.platform != "win32" and UNIX_SPECIALS.search(text):
        return shlex.quote(text)
    # On Windows, backslashes before a quote are doubled, and so is a quote within the text.
    escaped = re.sub(r'(\\+)(?="|$)', r"\1\1", text).replace('"', '""')
    return f'"{escaped}"'
