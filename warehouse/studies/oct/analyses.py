"""The summary tables that the study's runs store."""

from warehouse.schema.analyses import Analysis

ELIMINATION = Analysis(
    "elimination", {"model": str, "features": int, "accuracy": float, "roc_auc": float}
)
LEAKS = Analysis(
    "leaks",
    {"labels": str, "leaks": str, "accuracy": float, "roc_auc": float, "repeats": int, "eyes": int},
)
