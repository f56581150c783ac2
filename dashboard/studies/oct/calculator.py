"""One person's retinal maps and, once a model is trained, each eye's probability of MS."""

from functools import partial

import polars as pl
import streamlit as st

from dashboard.leaderboard.ranking import verdict
from dashboard.studies.oct.entry import example, pasted_grids, read_pasted
from dashboard.studies.oct.maps import show_thickness
from dashboard.studies.oct.patient import EXAMINATION
from dashboard.study_views.prediction import show_waterfall
from dashboard.widgets.calculating import choose_champion, fitted_champion
from dashboard.widgets.details import details
from dashboard.widgets.forms import open_form
from dashboard.widgets.uploaded import Entered, read_files
from dashboard.wording import bullets, escaped, percent, sentence
from warehouse.errors import UserError
from warehouse.read.asking import each
from warehouse.read.population import Population
from warehouse.read.quality.checks import failed_checks
from warehouse.read.results.predictions import ExplainedPrediction, findings_of
from warehouse.read.snapshot import reading
from warehouse.read.studies.oct import THRESHOLD_CAVEAT, maps_of
from warehouse.read.studies.records import Record, records_of
from warehouse.store.scratch import SCRATCH_COHORT, scratch
from warehouse.studies.oct.records import RECORDS

MIX = (
    "The probability depends on the share of people with MS in the training cohort, so it is not "
    "the risk in your clinic."
)


def show_calculator() -> None:
    from models.core.sample import read_records

    left, result = st.columns(2, gap="medium")
    below = st.container()
    try:
        with left:
            entered = _ask()
    except UserError as error:
        result.error(escaped(error))
        return
    if entered is None:
        result.info("Paste or upload the three layers of an eye, or look at the example.")
        return
    tables, problems = entered
    scope = Population(SCRATCH_COHORT).in_study(RECORDS.study)
    with scratch(tables, RECORDS.table) as db, reading(db):
        scans = records_of(scope, tables["oct"]["patient_id"][0])
        eyes = [eye for eye in reversed(scans) if eye.is_latest]
        has_grids = maps_of(scope, eyes[0].record_id, from_grids=True).height > 0
        maps = [maps_of(scope, eye.record_id, from_grids=has_grids) for eye in eyes]
        records = read_records(db, RECORDS, SCRATCH_COHORT)
        problems += failed_checks(scope, "oct")
    if len(scans) > len(eyes):
        problems.append(f"Only the latest scan ({eyes[0].date}) is used.")
    for eye, cells in zip(eyes, maps, strict=True):
        if cells["mean"].count():
            with below:
                st.markdown(f"**{_name(eye)}**, thickness in µm")
                show_thickness(scope, cells)
    with result:
        if problems:
            st.warning(bullets(problems))
        st.markdown(EXAMINATION.describe(eyes), help=THRESHOLD_CAVEAT)
        # The maps need no model, so they come before this, which stops the page if there is none.
        _show_estimates(eyes, records)


def _ask() -> Entered | None:
    form = open_form(RECORDS.study)
    paste, upload = st.tabs(["Paste", "Upload"], key="oct_input", bind="query-params")
    with paste:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            age = form.text("age", "Age (years)", width=160)
            st.button(
                "Example", on_click=lambda: form.restart(example()), help="A simulated person."
            )
        grids, inflamed = pasted_grids(form)
    with upload:
        files = form.uploads("Upload one person's OCT export, with grids or zone summaries.")
    form.offer_clearing()
    if not upload.open:
        return read_pasted(grids, inflamed, age) if grids else None
    return read_files(files, ["oct"]) if files else None


def _name(eye: Record) -> str:
    return f"{sentence(eye.values['eye'])} eye"


def _show_estimates(eyes: list[Record], records: pl.DataFrame) -> None:
    from models.jobs.calculator import calculate

    figures = st.container(horizontal=True, gap="xsmall")
    run = choose_champion(RECORDS.study)
    predict = partial(calculate, fitted_champion(run))
    predictions = {}
    for eye in eyes:
        try:
            if not eye.scored:
                raise UserError(f"{eye.exclusion}.")
            rows = predict(records.filter(record_id=eye.record_id))
        except UserError as error:
            st.info(f"{_name(eye)}: no estimate. {error}")
        else:
            [predictions[_name(eye)]] = each(ExplainedPrediction, rows, run_id=run.id)
    if not predictions:
        return
    for tab, (name, prediction) in zip(st.tabs([*predictions]), predictions.items(), strict=True):
        title = f"{RECORDS.probability_of}, {name.lower()}"
        figures.metric(title, percent(prediction.probability), border=True, help=MIX)
        with tab:
            show_waterfall(prediction, RECORDS, findings_of(run.scope, prediction))
    st.caption(MIX)
    details(lambda: st.markdown(verdict(run)))
