"""The outcome tables and columns that an extract holds. Any other is left out.

A derived table does not declare what its columns mean, and a plain number can reveal a patient's
date offset, as an exact age or the time to a year's end would. So each column that is safe to share
is listed here. Tables by calendar year, and values as of the extract date, are never shared.
"""

from dataclasses import dataclass

from warehouse.axes import DAYS_A_YEAR
from warehouse.tables.treatments import STOP_REASONS


@dataclass(frozen=True)
class Day:
    label: str


@dataclass(frozen=True)
class Length:
    """A length of time, which is measured again between its moved ends."""

    label: str
    since: str
    """SQL for the first day of the length of time."""
    days_a_unit: float = 1


@dataclass(frozen=True)
class DrugName:
    label: str


@dataclass(frozen=True)
class ListedText:
    label: str
    values: tuple[str, ...]


Shared = str | Day | Length | DrugName | ListedText
"""How a column goes into an extract. A plain label means that it is copied unchanged, which suits a
flag, a count, a score or one of Ranvier's own words."""

STOP_REASON = ListedText("Why it stopped", tuple(STOP_REASONS.spellings))
COURSE_OF_TREATMENT: dict[str, Shared] = {
    "generic_name": DrugName("Drug"),
    "drug_class": "Class of the drug",
    "efficacy": "Efficacy tier of the drug",
    "start_date": Day("Started"),
    "stop_reason": STOP_REASON,
}
WORSENING: dict[str, Shared] = {
    "baseline": "Kind of baseline: fixed or roving",
    "date": Day("Day of the rise in EDSS"),
    "type": "Relapse-associated (RAW), independent of relapses (PIRA) or undefined",
    "confirmed": "Confirmed, and not still awaiting confirmation",
    "confirmed_date": Day("Day of confirmation"),
    "edss": "EDSS",
    "baseline_date": Day("Day of the baseline"),
    "baseline_edss": "Baseline EDSS",
}
MONTHS = "Months over which a worsening is confirmed"
RELAPSES_OBSERVED_FROM = """(SELECT from_date FROM observation
    WHERE kind = 'relapses' AND observation.patient_id = follow_up.patient_id)"""

OUTCOMES: dict[str, dict[str, Shared]] = {
    "observation": {
        "kind": "Kind of data: edss, relapses, treatments, mri or events",
        "from_date": Day("First observed day"),
        "to_date": Day("Last observed day"),
    },
    "follow_up": {
        "first_visit": Day("First visit"),
        "last_visit": Day("Last visit"),
        "visits": "Number of visits",
        "person_years": Length("Years of follow-up", "first_visit", DAYS_A_YEAR),
        "relapses": "Relapses in observed time",
        "relapse_years": Length(
            "Years in which relapses were observed", RELAPSES_OBSERVED_FROM, DAYS_A_YEAR
        ),
    },
    "counted_relapses": {"date": Day("Day of the attack"), "observed": "In observed time"},
    "worsening_events": WORSENING,
    "worsening_by_confirmation": WORSENING | {"months": MONTHS},
    "worsening_follow_up": {
        "from_date": Day("First day at risk of a worsening"),
        "to_date": Day("Last day at risk of a worsening"),
        "months": MONTHS,
    },
    "milestones": {
        "milestone": "EDSS 4, EDSS 6 or SPMS",
        "onset_date": Day("Onset"),
        "entry_date": Day("First day at risk"),
        "end_date": Day("Day of the milestone, or of censoring"),
        "reached": "Reached the milestone",
    },
    "lorscheider_spms": {
        "date": Day("Day of conversion by the Lorscheider definition"),
        "confirmed_date": Day("Day of confirmation"),
        "edss": "EDSS",
        "baseline_edss": "Baseline EDSS",
        "modified": "Judged without the pyramidal score or the relapses",
    },
    "patient_status": {
        "course": "Latest course",
        "spms_from": Day("SPMS from"),
        "edss": "Latest EDSS",
        "edss_date": Day("Day of the latest EDSS"),
        "last_relapse": Day("Latest relapse"),
        "last_worsening": Day("Latest confirmed worsening"),
    },
    "treatment_periods": COURSE_OF_TREATMENT
    | {
        "disease_modifying": "Disease-modifying",
        "end_date": Day("Ended"),
        "end_assumed": "No end was recorded, so it is assumed",
        "end_unknown": "Ended on an unknown day",
    },
    "treatment_starts": COURSE_OF_TREATMENT
    | {
        "sequence": "Place among the patient's disease-modifying courses",
        "previous_drug": DrugName("Drug before"),
        "next_drug": DrugName("Drug after"),
        "course": "Course at the start",
        "baseline_edss": "Latest EDSS in the year up to the start",
        "relapses_year_before": "Relapses in the year up to the start",
        "entry_day": Length("Days to the first observed day on the drug", "start_date"),
        "days_on_drug": Length("Days to the stop, or to censoring", "start_date"),
        "stopped": "Stopped, and not censored",
        "relapse_entry_day": Length("Days until relapses were observed", "start_date"),
        "relapse_days": Length("Days with relapses observed", "start_date + relapse_entry_day"),
        "relapses_on_drug": "Relapses on the drug",
        "days_to_relapse": Length("Days to the first relapse on the drug", "start_date"),
        "days_to_worsening": Length("Days to the first confirmed worsening", "start_date"),
        "worsening_days": Length("Days at risk of a worsening", "start_date"),
    },
    "mcdonald": {
        "criteria": "Year of the McDonald criteria",
        "result": "Met, not met or cannot tell",
    },
}
