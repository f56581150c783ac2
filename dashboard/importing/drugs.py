"""Drug names that match no known drug, for an analyst to assign."""

import polars as pl
import streamlit as st

from dashboard.shell.viewer import viewer
from dashboard.wording import counted, escaped
from etl.checking.delivery import Delivery
from warehouse.outcomes.drugs import (
    DRUG_CLASSES,
    Drug,
    assign_drugs,
    assigned_drugs,
    known_drugs,
    unknown_drugs,
)
from warehouse.read.cohorts import live_populations
from warehouse.read.quality.loads import drugs_as_written

MOST_AT_ONCE = 30
CONSEQUENCE = "Until it is assigned, a name counts as a drug of the class “other”."


def show_unknown_drugs(delivery: Delivery) -> None:
    for batch in (batch for batch in delivery.batches if batch.table.name == "treatments"):
        if unknown := _unknown(batch.rows["drug"].value_counts()):
            title = f"**{counted(len(unknown), 'drug name')}** that Ranvier does not know"
            with st.expander(title, expanded=True, icon=":material/medication:"):
                st.caption(f"{CONSEQUENCE} You can also do this later, under Drug names.")
                _assign(unknown, "uploaded")


def show_drug_names() -> None:
    written = [drugs_as_written(cohort) for cohort in live_populations(viewer()).values()]
    unknown = _unknown(pl.concat(written).group_by("drug").sum()) if written else {}
    st.subheader("Unknown names", anchor=False)
    if unknown:
        st.caption(f"{CONSEQUENCE} Your choices apply to every cohort.")
        _assign(unknown, "stored")
    else:
        st.caption("Every drug name that has been loaded is known.")
    if assigned := assigned_drugs():
        st.subheader("Assigned names", anchor=False)
        st.caption("To undo a choice, clear its box.")
        _assign({name: escaped(name) for name in assigned}, "assigned")


def _unknown(counts: pl.DataFrame) -> dict[str, str]:
    """The unknown names with their labels, commonest first."""
    unknown = counts.filter(pl.col("drug").is_in(unknown_drugs(counts["drug"])))
    ordered = unknown.sort("count", "drug", descending=[True, False]).rows()
    return {name: f"{escaped(name)} ({counted(count, 'row')})" for name, count in ordered}


def _assign(labels: dict[str, str], key: str) -> None:
    known, assigned = known_drugs(), assigned_drugs()
    names = [name for n, name in enumerate(labels) if n < MOST_AT_ONCE or name in assigned]
    chosen: dict[str, Drug | None] = {}
    with st.form(f"drugs_{key}", border=False):
        with st.container(horizontal=True, gap="small"):
            for name in names:
                options = {f"{drug.generic_name} ({drug.drug_class})": drug for drug in known}
                options |= {f"A drug of its own: {c}": Drug(name, c) for c in DRUG_CLASSES}
                widget = f"drug_{key}_{name}"
                # Only a picker that starts empty can be cleared.
                now = (title for title, drug in options.items() if drug == assigned.get(name))
                st.session_state.setdefault(widget, next(now, None))
                title = st.selectbox(
                    labels[name],
                    list(options),
                    None,
                    key=widget,
                    placeholder="Which drug is it?",
                    width=330,
                )
                chosen[name] = options.get(title or "")
        if len(names) < len(labels):
            st.caption(f"These are the {MOST_AT_ONCE} commonest names. Save them to see the next.")
        is_saved = st.form_submit_button("Save drug names")
    changed = {name: drug for name, drug in chosen.items() if drug != assigned.get(name)}
    if is_saved and changed:
        assign_drugs(changed)
        st.rerun()
