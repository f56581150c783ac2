"""The Cohort page's comparison of the visits that are trained on with those that are not."""

import polars as pl
import streamlit as st

from dashboard.widgets.layout import table
from dashboard.wording import bullets
from warehouse.read.population import Scope
from warehouse.read.studies.prognosis import features_and_exclusions
from warehouse.studies.prognosis.left_out import (
    FEWEST_PATIENTS,
    FOLLOW_UP_ENDED,
    TOO_RECENT,
    TRAINED_ON,
    differences,
    group_sizes,
    left_out_notes,
)
from warehouse.studies.prognosis.records import RECORDS

HEADINGS = {TRAINED_ON: "Trained on", TOO_RECENT: "Too recent", FOLLOW_UP_ENDED: "Follow-up ended"}


def show_left_out(scope: Scope) -> None:
    records = features_and_exclusions(scope)
    st.markdown(bullets(left_out_notes(records)) or "No visit is left out.")
    compared, sizes = differences(records), group_sizes(records)
    if compared["group"].n_unique() < 2:
        st.info(
            f"A comparison needs {FEWEST_PATIENTS} patients with a visit that is trained on, and "
            f"{FEWEST_PATIENTS} with a visit that is left out."
        )
        return
    rows: dict[str, dict[str, str]] = {}
    for name, group, mean, difference in compared.rows():
        feature = RECORDS.feature(name)
        title, cell = feature.title, f"{mean:.2f}"
        if len(feature.levels) == 2:
            title, cell = f"{title}: {feature.levels[1]}", f"{mean:.0%}"
        elif feature.levels:
            title += f" ({', '.join(f'{n} {level}' for n, level in enumerate(feature.levels))})"
        if group != TRAINED_ON and difference is not None:
            cell += f" ({difference:+.1f} SD)"
        heading = f"{HEADINGS[group]} (n = {sizes[group][0]:,})"
        rows.setdefault(name, {"Finding": title})[heading] = cell
    table(pl.DataFrame(list(rows.values())), "left_out_of_training", scope, height="content")
    st.caption(
        "Each cell is a mean or a share over visits, with its difference from the training visits "
        "in standard deviations (SD): 0.2 is small and 0.8 is large. Training needs an EDSS at "
        "least two and a half years after the visit. If sicker patients leave sooner, the model's "
        "risks are too low."
    )
