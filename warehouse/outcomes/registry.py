"""The outcomes that are plain SQL. Each is in the file of its name."""

from pathlib import Path

from warehouse.schema.derived import DerivedTable


def _from_sql(name: str, one_row_is: str, *needs: str) -> DerivedTable:
    file = Path(__file__).with_name(f"{name.removeprefix('store.')}.sql")
    return DerivedTable(name, one_row_is, needs, file)


DERIVED = (
    _from_sql(
        "patient_coverage",
        "one patient, and whether their site records relapses and treatments at all.",
        *("patient_details", "visits", "relapses", "treatments"),
    ),
    _from_sql(
        "follow_up",
        "one patient's time from first to last visit, with the relapses in it if they are known.",
        *("visits", "patients", "relapses", "patient_coverage", "extract_dates"),
    ),
    _from_sql(
        "patient_years",
        "one calendar year of one patient's follow-up, with its relapses, treatment and NEDA-3.",
        *("follow_up", "visits", "relapses", "mri", "treatment_spans", "worsening_events"),
        "extract_dates",
    ),
    _from_sql(
        "patient_status",
        "one patient's latest course, EDSS, treatment, relapse and worsening, each with its date.",
        *("patients", "follow_up", "visits", "relapses", "treatment_spans", "worsening_events"),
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
        *("treatment_spans", "patient_coverage", "lorscheider_spms"),
    ),
    _from_sql(
        "edss_bands",
        "the cohort's EDSS percentiles at one whole year since onset.",
        *("follow_up", "patients", "visits"),
    ),
    _from_sql(
        "worsening_events",
        "one rise in EDSS against the `fixed` baseline (the first only) or the `roving` one. If "
        "not `confirmed`, it is awaiting confirmation.",
        "worsening_by_confirmation",
    ),
    _from_sql(
        "treatment_periods",
        "one course of one drug, with its class. Where `end_assumed`, no end was recorded.",
        "treatment_spans",
    ),
    _from_sql(
        "treatment_starts",
        "one course of a disease-modifying drug, with baseline values and outcomes.",
        *(
            "treatment_periods",
            "patient_coverage",
            "extract_dates",
            "follow_up",
            "worsening_events",
        ),
    ),
    _from_sql(
        "year_ends",
        "one patient who is active, or counts toward an indicator, on the last day of one year.",
        *("extract_dates", "follow_up", "treatment_spans", "mri"),
    ),
    _from_sql(
        "store.people",
        "one patient, with all that a population's conditions may ask about them.",
        *("patient_status", "patient_details", "patient_coverage", "treatment_starts"),
    ),
)
