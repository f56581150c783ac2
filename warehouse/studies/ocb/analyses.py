"""The summary tables that the study's runs store."""

from warehouse.schema.analyses import INTERVAL, Analysis

AGAINST_INDEX = Analysis(
    "against_index",
    {"test": str, "patients": int, "model_auc": float, "index_auc": float}
    | {"difference": float, **INTERVAL, "p_value": float},
)
THRESHOLDS = Analysis(
    "thresholds", {"rule": str, "threshold": float, "metric": str, "value": float, **INTERVAL}
)
CALIBRATION = Analysis(
    "calibration",
    {"bin_from": float, "bin_to": float, "records": int}
    | {"predicted": float, "observed": float, **INTERVAL},
)
CORRELATIONS = Analysis(
    "correlations", {"feature": str, "other": str, "records": int, "rho": float}
)
