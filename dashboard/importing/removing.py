"""Removing a cohort, as `ranvier drop` does."""

import streamlit as st

from dashboard.importing.report import forget_report
from dashboard.shell.viewer import viewer
from dashboard.wording import counted, escaped
from warehouse.read.cohorts import populations, size
from warehouse.store.erasing.dropping import drop_cohort
from warehouse.store.erasing.remaining_copies import (
    UNTOUCHED,
    describe_remaining_copies,
    was_dropped,
)

REMOVED = "removed"


def show_removal() -> None:
    cohorts, removed = populations(viewer()), st.query_params.get(REMOVED)
    if removed and removed not in cohorts and was_dropped(removed):
        st.success(f"The cohort “{escaped(removed)}” has been removed. {UNTOUCHED}")
        for line in describe_remaining_copies(removed):
            st.warning(escaped(line))
    if not cohorts:
        st.info("There is no cohort to remove.")
        return
    name = st.selectbox("Cohort to remove", sorted(cohorts), None, width=320)
    if name is None:
        return
    st.warning(
        f"Removing “{escaped(name)}” erases its {counted(size(cohorts[name]), 'patient')}, with "
        "their predictions, reviews, data queries and groups, and the models that were trained on "
        "them. It cannot be undone, and it reloads every open Ranvier tab."
    )
    with st.form(f"remove_{name}", border=False, width=320):
        typed = st.text_input("To confirm, type the cohort's name")
        if not st.form_submit_button("Remove the cohort", type="primary"):
            return
    if typed.strip() != name:
        st.error("The name does not match, so nothing was removed.")
        return
    # An erasure reloads this tab too, so only the address can carry the result.
    st.query_params[REMOVED] = name
    st.query_params.pop("cohort", None)
    forget_report()
    with st.spinner("Removing the cohort"):
        drop_cohort(name)
    st.rerun()
