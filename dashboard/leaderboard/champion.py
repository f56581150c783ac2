"""Making another of a run's models the champion."""

import json

import streamlit as st

from dashboard.importing.jobs import is_busy, show_latest_job, start
from dashboard.shell.access.people import Role
from dashboard.shell.gate import may
from warehouse.read.results.runs import Run


def offer_another_champion(run: Run) -> None:
    scope, titles = run.scope, run.possible_champions()
    if not (may(Role.MANAGER) and titles):
        return
    quick = ("--quick",) if json.loads(run.settings)["quick"] else ()
    with st.popover("Change the champion", width="stretch"):
        model = st.selectbox("Model", list(titles), format_func=titles.__getitem__, key="new_lead")
        st.caption(
            "These can explain their predictions. The best score of many is partly luck, so prefer "
            "a model whose lead is beyond noise."
        )
        st.button(
            "Train it as champion",
            key="train_new_lead",
            type="primary",
            on_click=start,
            args=(
                "train",
                scope.study,
                scope.cohort,
                f"--model={model}",
                f"--seed={run.seed}",
                *quick,
            ),
            disabled=is_busy(),
        )
    show_latest_job(only=scope)
