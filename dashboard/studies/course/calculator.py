"""The timeline of someone who is not in the warehouse."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from dashboard.registry.panel import show_history
from dashboard.studies.course.entry import PERSON, read_typed, typed_rows
from dashboard.studies.course.panel import Calls
from dashboard.widgets.calculating import choose_champion, fitted_champion, show_questions
from dashboard.widgets.forms import Form, open_form
from dashboard.widgets.uploaded import Entered, read_files
from dashboard.wording import counted, escaped, percent
from warehouse.errors import UserError
from warehouse.read.population import Population
from warehouse.read.quality.checks import failed_checks
from warehouse.read.registry.history import INPUT_TABLES, History, find_person, history_of
from warehouse.read.results.predictions import with_calls
from warehouse.read.results.runs import Run
from warehouse.read.snapshot import reading
from warehouse.store.recording import STATEMENTS
from warehouse.store.scratch import SCRATCH_COHORT, scratch
from warehouse.studies.course.records import RECORDS
from warehouse.tables import input_table
from warehouse.tables.chronology import BIRTH

WAYS = ("Type", "Upload", "Example")
FILES = (
    "Upload one patient's files. Name one file “visits”, and any others “patients”, “relapses”, "
    "“treatments”, “mri” or “assessments”. A workbook with sheets of those names also works."
)
NO_AGE = "There is no estimate, because a date comes before the date of birth."
CONTRADICTED = {
    "relapses": "You ticked “No relapse ever”, but entered a relapse. The relapse is counted.",
    "treatments": "You ticked “Never treated”, but entered a treatment. The treatment is counted.",
}


def show_calculator() -> None:
    form = open_form(RECORDS.study)
    run = choose_champion(RECORDS.study)
    with st.container(horizontal=True, vertical_alignment="center"):
        # Always one line, so that the form stays still under a typing hand.
        answer = st.container().empty()
        form.offer_clearing()
    # All three forms are drawn, so that looking at the example loses nothing that was typed.
    tabs = st.tabs(WAYS, key="course_input", bind="query-params")
    entries = [_ask(form, way, tab) for way, tab in zip(WAYS, tabs, strict=True)]
    read, known = next(entry for entry, tab in zip(entries, tabs, strict=True) if tab.open)
    if read is None:
        answer.markdown("Enter or upload a visit with its date and EDSS, or look at the example.")
        return
    try:
        tables, problems = read()
    except UserError as error:
        answer.markdown(f":red[{escaped(error)}]")
        return
    history, records, suspect = _derive(tables, known)
    if any(f"before {BIRTH.name}." in problem for problem in suspect):
        predictions, outcome = pl.DataFrame(), NO_AGE
    else:
        predictions, outcome = _predict(run, records, history, tables["patients"])
    problems += suspect
    problems += [CONTRADICTED[kind] for kind in known if known[kind] and kind in tables]
    look = f" :orange[Please check {counted(len(problems), 'problem')} below.]" if problems else ""
    answer.markdown(outcome + look)
    show_questions(problems)
    calls = Calls(run.scope, partial(with_calls, run.scope, predictions), [])
    show_history(run.scope, history, calls)


def _ask(form: Form, way: str, tab: Any) -> tuple[Callable[[], Entered] | None, dict[str, bool]]:
    """What reads the entry, if anything is entered, and which empty lists mean "none"."""
    with tab:
        if way == "Upload":
            files = form.uploads(FILES)
            read = partial(_read_files, files) if files else None
        else:
            typed = typed_rows(form, way, example=way == "Example")
            read = partial(read_typed, typed) if "visits" in typed else None
        with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
            known = {
                "relapses": st.checkbox("No relapse ever", **form.kept(f"no_relapses_{way}")),
                "treatments": st.checkbox("Never treated", **form.kept(f"no_treatments_{way}")),
            }
            st.caption("Unless you tick its box, an empty table means that the history is unknown.")
    return read, known


def _read_files(files: dict[str, bytes]) -> Entered:
    tables, problems = read_files(files, INPUT_TABLES)
    if "visits" not in tables:
        raise UserError("There are no visits. Add at least one, with its date and EDSS.")
    return tables, problems


def _derive(
    tables: dict[str, pl.DataFrame], known: dict[str, bool]
) -> tuple[History, pl.DataFrame, list[str]]:
    """The history, the records, and whatever the tables' checks find suspect."""
    from models.core.sample import read_records

    # One patient's rows say nothing of a site, so what is recorded is stated for no site.
    siteless = {name: rows.drop("site", strict=False) for name, rows in tables.items()}
    recorded = [has_none or kind in tables for kind, has_none in known.items()]
    stated = pl.DataFrame({"kind": list(known), "recorded": recorded})
    with scratch(siteless | {STATEMENTS: stated}) as db, reading(db):
        entered = Population(SCRATCH_COHORT)
        [person] = filter(None, [find_person(entered, tables["patients"]["patient_id"][0])])
        return (
            history_of(entered, person),
            read_records(db, RECORDS, SCRATCH_COHORT),
            [problem for name in tables for problem in failed_checks(entered, name)],
        )


def _predict(
    run: Run, records: pl.DataFrame, history: History, patient: pl.DataFrame
) -> tuple[pl.DataFrame, str]:
    """Each visit's prediction, and a line that gives the latest or says why there is none."""
    from models.jobs.calculator import calculate

    if not records["scored"].any():
        reasons = records["exclusion"].to_list() or ["No visit has an EDSS"]
        return pl.DataFrame(), f"There is no estimate. {reasons[0]}."
    champion = fitted_champion(run)
    # The rule by which a loaded visit gets a number.
    enough = records.filter("scored", RECORDS.why_too_few_inputs(champion.features).is_null())
    if enough.is_empty():
        given = patient.row(0, named=True)
        lacking = (input_table("patients").column(n).label for n in PERSON if not given.get(n))
        return pl.DataFrame(), f"There is no estimate yet. Please add: {', '.join(lacking)}."
    counted_inputs = RECORDS.in_groups(*RECORDS.counted_groups)
    essential = tuple(name for name in champion.features if name in counted_inputs)
    predictions = calculate(champion, enough, essential)
    latest = predictions.sort("date").row(-1, named=True)
    when = next(visit.date for visit in history.visits if visit.date.day == latest["date"])
    return predictions.with_columns(run_id=run.id), (
        f"**{RECORDS.probability_of}: {escaped(percent(latest['probability']))}** on "
        f"{when}. The timeline and the reasons are below."
    )
