"""The control that makes another of a run's models the champion."""

import json

import streamlit as st

from dashboard.importing.jobs import is_busy, show_latest_job, start
from dashboard.shell.access.people import Role
from dashboard.shell.current_user import may
from warehouse.read.results.runs import Run


def offer_another_champion(run: Run) -> None:
    scope, titles = run.scope, run.possible_champions()
    if not (may(Role.MANAGER) and titles):
        return
    quick = ("--quick",) if json.loads(run.settings)["quick"] else ()
    with st.popover("Change the champion", width="stretch"):
        model = st.selectbox("Model", list(titles), format_func=titles.__getitem__, key="new_lead")
        st.caption(
            "The champion is the model whose predictions the other pages show. Only models that "
            "can explain their predictions are listed. The best of many scores is partly luck, "
            "so change only for a clear gain. The model card will say that a person chose it."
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
