"""What happened to similar patients, as a sentence and as a band of their EDSS."""

from typing import Any

import altair as alt
import polars as pl
import streamlit as st

from dashboard.charts.palette import INK, TEAL
from dashboard.wording import percent
from warehouse.intervals import wilson
from warehouse.read.population import Scope
from warehouse.read.studies.prognosis import FEWEST, SimilarPatients

TOO_FEW = (
    f"No similar patients are shown, because fewer than {FEWEST} have a similar EDSS and course, "
    "and a known outcome."
)


def similar_in_words(similar: SimilarPatients | None) -> str:
    if similar is None:
        return TOO_FEW
    return f"{similar.worsened} of {similar.patients} similar patients worsened within two years."


def band_in_words(similar: SimilarPatients | None) -> str:
    """The band's end, for the printout. Empty if too few have a score by then."""
    ends = similar.band.filter(years=2).to_dicts() if similar else []
    return "".join(f"By then, half had an EDSS of {e['p25']:.1f} to {e['p75']:.1f}." for e in ends)


def show_similar(scope: Scope, similar: SimilarPatients | None, edss: float) -> None:
    if similar is None:
        st.markdown(TOO_FEW)
        return
    low, high = wilson(similar.worsened, similar.patients)
    st.markdown(
        f"**{similar_in_words(similar)}** That is {percent(similar.worsened / similar.patients)} "
        f"(95% interval {low:.0%} to {high:.0%})."
    )
    if similar.band.height > 1:
        st.altair_chart(_band(similar.band, edss), width="stretch")
        st.caption(
            "The line is their median EDSS, the dark band holds half of them, and the pale band "
            "four in five. The dot is this patient."
        )
    st.caption(_who_they_are(scope, similar))


def _who_they_are(scope: Scope, similar: SimilarPatients) -> str:
    where = "in the cohort" if scope.viewer.sites is None else "at your sites"
    said = [
        f"They are the nearest {where} by EDSS, age and time since onset.",
        "All had SPMS or PPMS." if similar.progressive else "None had known SPMS or PPMS then.",
    ]
    if similar.ages:
        said.append(f"Half were aged {similar.ages[0]:.0f} to {similar.ages[1]:.0f}.")
    return " ".join(said)


def _band(band: pl.DataFrame, edss: float) -> Any:
    low, high = band.select(pl.min("p10"), pl.max("p90")).row(0)
    domain = (max(0, int(min(low, edss) - 1)), min(10, int(max(high, edss) + 1.5)))
    labels = ", ".join(f"'{y}': '{y} (n = {n})'" for y, n in band["years", "patients"].rows())
    axis = alt.Axis(values=band["years"].to_list(), labelExpr=f"{{{labels}}}[datum.value]")
    x = alt.X("years:Q", title="Years after the visit", axis=axis)

    def y(column: str) -> alt.Y:
        ticks = alt.Axis(tickMinStep=1, format="d")
        return alt.Y(f"{column}:Q", title="EDSS", scale=alt.Scale(domain=domain), axis=ticks)

    base = alt.Chart(band).encode(x=x)
    own = alt.Chart(pl.DataFrame({"years": [0], "edss": [edss]}))
    return alt.layer(
        base.mark_area(color=TEAL, opacity=0.15).encode(y=y("p10"), y2="p90:Q"),
        base.mark_area(color=TEAL, opacity=0.3).encode(y=y("p25"), y2="p75:Q"),
        base.mark_line(color=TEAL, strokeWidth=3).encode(y=y("median")),
        own.mark_circle(color=INK, size=120, opacity=1).encode(x=x, y=y("edss")),
    ).properties(height=230)
