"""The "First attack" part of a patient's page."""

from collections.abc import Sequence

import streamlit as st

from dashboard.studies.cis.criteria import criteria_in_words, show_criteria
from dashboard.study_views.patient_panel import as_of, known_diagnosis
from dashboard.study_views.views import Examination
from warehouse.read.population import Scope
from warehouse.read.registry.history import PatientSummary, find_person
from warehouse.read.registry.mcdonald import verdicts_of
from warehouse.read.studies.records import Record
from warehouse.schema.inputs import Column
from warehouse.studies.cis.records import RECORDS
from warehouse.tables import cis

GROUPS = {
    "Symptoms": cis.SYMPTOMS,
    "MRI": cis.MRI_REGIONS,
    "CSF and evoked potentials": (cis.OLIGOCLONAL_BANDS, *cis.EVOKED_POTENTIALS),
}


def show_work_up(scope: Scope, work_up: Record) -> None:
    verdicts = verdicts_of(scope, work_up.patient_id)
    show_criteria(verdicts, work_up.values["second_attack"], _dated(scope, work_up))
    for place, (title, columns) in zip(st.columns(len(GROUPS)), GROUPS.items(), strict=True):
        lines = (
            f"- **{_finding(work_up, column)}**"
            if _recorded(work_up, column)
            else f"- {_finding(work_up, column)}"
            for column in columns
        )
        place.markdown("\n".join([f"**{title}**", *lines]))
    if work_up.scored and (filled_in := _filled_in(work_up)):
        st.caption(f"Some symptoms are not recorded, so the model assumes: {', '.join(filled_in)}.")


def _dated(scope: Scope, work_up: Record) -> str:
    [person] = filter(None, [find_person(scope, work_up.patient_id)])
    said = f"These verdicts are {as_of(scope, person, work_up)}. They ignore any later finding."
    return " ".join(filter(None, (said, known_diagnosis(person))))


def _recorded(work_up: Record, column: Column) -> bool | None:
    return work_up.values[RECORDS.feature(column.name).recorded_column]


def _finding(work_up: Record, column: Column) -> str:
    return f"{column.label}: {RECORDS.feature(column.name).show(_recorded(work_up, column))}"


def _filled_in(work_up: Record) -> list[str]:
    """The model's inputs that differ from what was recorded, in words."""
    return [
        f"{feature.label.lower()} ({feature.show(work_up.values[feature.name])})"
        for feature in RECORDS.features
        if work_up.values[feature.name] != work_up.values[feature.recorded_column]
    ]


def _describe(work_ups: Sequence[Record]) -> str:
    [work_up] = work_ups
    found = [_finding(work_up, column) for column in cis.FINDINGS if _recorded(work_up, column)]
    unknown = [column.label for column in cis.FINDINGS if _recorded(work_up, column) is None]
    text = f"{'; '.join(found) or 'Nothing abnormal is recorded'}."
    return f"{text} Unknown: {', '.join(unknown)}." if unknown else text


def _judge(scope: Scope, work_up: Record) -> str:
    verdicts = verdicts_of(scope, work_up.patient_id)
    return criteria_in_words(verdicts, work_up.values["second_attack"], _dated(scope, work_up))


def _known_answer(person: PatientSummary, work_up: Record) -> str | None:
    converted = "The patient has since converted to MS." if work_up.label == "converted" else None
    return known_diagnosis(person) or converted


EXAMINATION = Examination("First attack", _describe, _known_answer, show_work_up, _judge)
