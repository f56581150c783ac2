"""The "CSF" part of a patient's page."""

import streamlit as st

from dashboard.studies.ocb.charts import sample_diagram
from dashboard.studies.ocb.reiber import NEEDS, reading_of, show_indices, show_reading
from dashboard.study_views.views import Examination
from dashboard.wording import sentence
from warehouse.read.population import Scope
from warehouse.read.registry.history import PatientSummary
from warehouse.read.studies.records import Record
from warehouse.studies.ocb.records import RECORDS
from warehouse.tables.csf import PROTEINS


def show_sample(scope: Scope, sample: Record) -> None:
    values, on_diagram = sample.values, sample.values["igg_index"] is not None
    with st.container(horizontal=True):
        st.metric("Oligoclonal bands", sentence(_bands(sample)), border=True)
        if on_diagram:
            show_indices(values)
        if values["kappa_index"] is not None:
            st.metric("Kappa index", f"{values['kappa_index']:.1f}", border=True)
    proteins = (RECORDS.feature(column.name) for column in PROTEINS)
    measured = " · ".join(f"{p.label} {p.show(values[p.name])}" for p in proteins)
    if not on_diagram:
        st.caption(f"{measured}. {NEEDS}")
        return
    chart, side = st.columns([3, 2], gap="medium")
    chart.altair_chart(sample_diagram(values), width="stretch")
    with side:
        st.markdown(f"**Reiber diagram**\n\n{measured}")
        show_reading(values)


def _bands(sample: Record) -> str:
    return sample.label or "no result"


def _describe(samples: list[Record]) -> str:
    [sample] = samples
    values, said = sample.values, [f"Oligoclonal bands: {_bands(sample)}."]
    if values["igg_index"] is not None:
        said.append(f"IgG index {values['igg_index']:.2f}. {reading_of(values)}.")
    if values["kappa_index"] is not None:
        said.append(f"Kappa index {values['kappa_index']:.1f}.")
    return " ".join(said)


def _known_answer(person: PatientSummary, sample: Record) -> str | None:
    return sample.label and "The laboratory has reported the bands."


EXAMINATION = Examination("CSF", _describe, _known_answer, show_sample)
