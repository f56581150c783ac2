"""The derived tables that are plain SQL. Most are in the SQL file of the same name."""

from pathlib import Path

from warehouse.schema.derived import DerivedTable


def _from_sql(name: str, one_row_is: str, *needs: str, is_summary: bool = False) -> DerivedTable:
    file = Path(__file__).with_name(f"{name.removeprefix('store.')}.sql")
    return DerivedTable(name, one_row_is, needs, file, is_summary=is_summary)


DERIVED = (
    _from_sql(
        "treatment_periods",
        "one course of one drug, with its class. Where `end_assumed`, no end was recorded.",
        "treatment_spans",
    ),
    _from_sql(
        "store.contacts",
        "one patient, with their first and last contacts of each kind.",
        *("patient_details", "patients", "visits", "treatment_periods", "extract_dates"),
    ),
    _from_sql(
        "site_recording",
        "one site and `kind` of data: whether it is `recorded` there, and between which days.",
        *("store.contacts", "visits", "relapses", "mri", "treatments", "treatment_periods"),
        *("events", "store.stated_recording"),
        is_summary=True,
    ),
    _from_sql(
        "observation",
        "one patient and `kind` of data, with the days on which it would have been recorded.",
        *("store.contacts", "site_recording"),
    ),
    _from_sql(
        "counted_relapses",
        "one attack, however many rows of `relapses` it has, and whether it was `observed`.",
        *("relapses", "store.contacts", "observation"),
    ),
    _from_sql(
        "follow_up",
        "one patient's time from first to last visit, with the `relapses` in its `relapse_years`.",
        *("store.contacts", "observation", "counted_relapses"),
    ),
    _from_sql(
        "patient_years",
        "one calendar year of one patient's follow-up, with its relapses, treatment and NEDA-3.",
        *("visits", "store.contacts", "observation", "counted_relapses", "mri"),
        *("treatment_spans", "store.edss_rises"),
    ),
    _from_sql(
        "patient_status",
        "one patient's latest course, EDSS, treatment, relapse and worsening, each with its date.",
        *("patients", "patient_details", "store.contacts", "observation", "extract_dates"),
        *("visits", "treatments", "treatment_spans", "counted_relapses", "worsening_events"),
        "store.cohorts",
    ),
    _from_sql(
        "visit_courses",
        "one visit with an EDSS, and the course that the registry records for its day. It is "
        "`recent` in the last two years of the patient's follow-up.",
        *("visits", "patients", "store.contacts"),
    ),
    DerivedTable(
        "store.follow_up_length",
        "one cohort, and whether most of its RRMS and SPMS visits are recent.",
        needs=("visit_courses",),
        source="""SELECT avg(recent::INT) > 0.5 AS short_follow_up FROM visit_courses
                  WHERE cohort = $cohort AND course IN ('RRMS', 'SPMS') HAVING count(*) > 0""",
        is_summary=True,
    ),
    _from_sql(
        "visit_history",
        "one visit with an EDSS, and the patient's history as it was known on its day.",
        *("visits", "patients", "relapses", "counted_relapses", "mri", "assessments"),
        *("treatment_spans", "observation", "lorscheider_spms"),
    ),
    _from_sql(
        "edss_bands",
        "the cohort's EDSS percentiles at one whole year since onset.",
        *("follow_up", "patients", "visits"),
        is_summary=True,
    ),
    _from_sql(
        "year_ends",
        "one patient who is active, or was lately diagnosed, on the last day of one year.",
        *("extract_dates", "patients", "patient_details", "store.contacts", "observation"),
        *("visits", "counted_relapses", "treatment_spans"),
    ),
    _from_sql(
        "store.people",
        "one patient, with all that a population's conditions may ask about them.",
        *("patient_status", "patients", "patient_details", "follow_up", "site_recording"),
        "treatment_starts",
    ),
)
