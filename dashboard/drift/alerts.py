"""The Alerts tab: each drift alert's chart, and the records behind it."""

from functools import partial

import polars as pl
import streamlit as st

from dashboard.drift.over_time import show_place_of
from dashboard.drift.wording import (
    STATUS_WORDS,
    figures,
    headline,
    label_of,
    mean_in_words,
    name_of,
    when,
    where,
)
from dashboard.widgets.details import details
from dashboard.widgets.layout import PATIENT, RECORD, table, titled, without_empty_columns
from dashboard.widgets.rating_shifts import shifts_in_words
from dashboard.wording import escaped, percent
from warehouse.read.population import Scope
from warehouse.read.quality.drift import Shift
from warehouse.read.quality.drifted_records import HERE, drifted_records
from warehouse.read.quality.rating_shifts import rating_check
from warehouse.selection.conditions import OneOf

LISTED_RECORDS = 200
LISTED_ALERTS = 6
RECORD_TITLES = {
    "patient_id": PATIENT,
    "date": "Date",
    "site": "Site",
    "value": "Value",
    "side": "Side",
    "counted": "Counted",
    "file": "File",
    "line": "Line",
    "record_id": RECORD,
}


def show_alerts(scope: Scope, shifts: list[Shift]) -> None:
    shifts = sorted(shifts, key=lambda shift: shift.status != "alert")
    options: dict[str, Shift] = {}
    for shift in shifts:
        name = name_of(scope, shift)
        options[f"{name} ({shift.compared}, {where(shift)})" if name in options else name] = shift
    if (linked := st.query_params.get("alert")) and linked not in options:
        st.info(f"There is no alert “{escaped(linked)}” any more. The current alerts are below.")
    picker, words = st.columns([2, 3], gap="medium", vertical_alignment="bottom")
    chosen = options[picker.selectbox("Change", list(options), key="alert", bind="query-params")]
    cause = (
        " This is expected, since the same patients have grown older."
        if chosen.status == "ageing"
        else ""
    )
    words.markdown(
        f"**{escaped(headline(scope, chosen))}.**  \n{escaped(figures(scope, chosen))}.{cause}"
    )
    if chosen.site and (chosen.kind, chosen.feature) == ("value", "edss"):
        _say_whether_rating_shifted(scope, chosen.site)
    if not chosen.is_between_cohorts:
        show_place_of(scope, chosen)
    st.subheader("All changes")
    height = 280 if len(shifts) > LISTED_ALERTS else "auto"
    table(_listed(scope, shifts), "drift_alerts", scope, height=height)
    details(partial(_show_records, scope, chosen), "The records behind the chosen change")


def _say_whether_rating_shifted(scope: Scope, site: str) -> None:
    """Say whether a site's EDSS rating has shifted, since sicker patients cause the same alert."""
    check = rating_check(scope.where(OneOf("site", (site,))))
    if check.shifts:
        st.caption(escaped(shifts_in_words(check.shifts)))
    elif check.checked:
        st.caption("Data quality finds no sudden shift in rating here. The patients may differ.")


def _listed(scope: Scope, shifts: list[Shift]) -> pl.DataFrame:
    rows = [
        {
            "What changed": label_of(scope, shift.kind, shift.feature),
            "Where": where(shift),
            "When": when(shift) or None,
            "Status": STATUS_WORDS[shift.status],
            "Value": mean_in_words(scope, shift, shift.mean),
            "Compared with": mean_in_words(scope, shift, shift.reference_mean),
            "Patients": shift.n,
            "Importance to the model": percent(shift.weight),
        }
        for shift in shifts
    ]
    return without_empty_columns(pl.DataFrame(rows, infer_schema_length=None))


def _show_records(scope: Scope, alert: Shift) -> None:
    def whole() -> pl.DataFrame:
        return titled(drifted_records(scope, alert), RECORD_TITLES)

    first = drifted_records(scope, alert, LISTED_RECORDS)
    shown, listed = titled(first, RECORD_TITLES), max(first.filter(side=HERE)["n"], default=0)
    show = scope.records.feature(alert.feature).show if alert.kind != "prediction" else percent
    shown = shown.with_columns(Value=pl.Series(list(map(show, shown["Value"])), dtype=pl.String))
    st.caption(
        f"**{escaped(name_of(scope, alert))}.** The figures above use one random record for each "
        "patient, which is ticked under Counted. Side says whether a record is part of the alert, "
        "or of the reference that it is compared with. The most extreme values come first. File "
        "and Line lead to the value itself, and are empty if no row states it."
    )
    if listed != alert.n:
        st.info(
            f"The alert counted {alert.n:,} patients, but {listed:,} can be listed. The others "
            "have since been erased or moved, or are patients whom you may not see."
        )
    table(shown, "drifted_records", scope, whole=whole, height=280)
