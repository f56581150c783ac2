"""The summary tables that the study's runs store."""

from warehouse.schema.analyses import Analysis

CONFORMAL_SETS = Analysis("conformal_sets", {"set": str, "visits": int, "share": float})
RANDOMISATION_TESTS = Analysis(
    "randomisation_tests",
    {"model": str, "against": str, "macro_f1": float, "difference": float, "p_value": float},
)
