"""The outcomes that are plain SQL. Each is in the file of its name."""

from pathlib import Path

from warehouse.schema.derived import DerivedTable


def _from_sql(name: str, one_row_is: str, *needs: str) -> DerivedTable:
    return DerivedTable(name, one_row_is, needs, Path(__file__).with_name(f"{name}.sql"))


DERIVED = (
    _from_sql(
        "patient_coverage",
        "one patient, and whether their site records relapses and treatments at all.",
        *("patient_details", "relapses", "treatments"),
    ),
    _from_sql(
        "follow_up",
        "one patient's time from first to last visit, with the relapses in it if they are known.",
        *("patients", "visits", "relapses", "patient_coverage"),
    ),
    _from_sql(
        "patient_years",
        "one calendar year of one patient's follow-up, with its relapses, treatment and NEDA-3.",
        *("follow_up", "visits", "relapses", "mri", "treatment_periods", "worsening_events"),
    ),
    _from_sql(
        "patient_status",
        "one patient's latest course, EDSS, treatment, relapse and worsening, each with its date.",
        *("patients", "follow_up", "visits", "relapses", "treatment_periods", "worsening_events"),
        "extract_dates",
    ),
    _from_sql(
        "visit_courses",
        "one visit with an EDSS, and the course that the registry records for its day.",
        *("visits", "patients"),
    ),
    _from_sql(
        "visit_history",
        "one visit with an EDSS, and the patient's history as it was known on its day.",
        *("visits", "patients", "relapses", "mri", "assessments"),
        *("treatment_periods", "patient_coverage", "lorscheider_spms"),
    ),
    _from_sql(
        "edss_bands",
        "the cohort's EDSS percentiles at one whole year since onset.",
        *("patients", "follow_up", "visits"),
    ),
    _from_sql(
        "milestones",
        "one patient's time at risk of EDSS 4, EDSS 6 or SPMS, and whether they reached it.",
        *("patients", "follow_up", "visits", "patient_status"),
    ),
)
