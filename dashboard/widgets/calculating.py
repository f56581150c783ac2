"""The trained champion behind a calculator that has no built-in model."""

from typing import TYPE_CHECKING, Any

import streamlit as st

from dashboard.shell.data import rows
from dashboard.shell.scope import Scope, remembered_choice
from warehouse.status import command
from warehouse.studies import record_sets

if TYPE_CHECKING:
    from models.core.champion import Champion


def choose_champion(study: str) -> tuple[Scope, int]:
    """The cohort whose champion to use, and its run's id. Stops the page if there is none."""
    champions = rows(
        """SELECT cohort, run_id, r.simulated
           FROM store.champions JOIN store.runs r USING (run_id, study)
           WHERE study = $study AND cohort = trained_on ORDER BY simulated, cohort""",
        study=study,
    )
    if not champions:
        st.info(
            "This calculator uses a model trained on one of your cohorts, and there is none yet:"
        )
        st.code(command("train", study, "NAME"), language="bash")
        st.stop()
    by_cohort = {champion["cohort"]: champion for champion in champions}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = by_cohort[remembered_choice("Model trained on", "cohort", list(by_cohort))]
        if chosen["simulated"]:
            st.warning(
                "Simulated data trained this model. Its numbers say nothing about a real patient."
            )
    return Scope(chosen["cohort"], chosen["simulated"], record_sets()[study]), chosen["run_id"]


def fitted_champion(run_id: int) -> "Champion":
    [run] = rows(
        "SELECT run_id, study, trained_on, trained_at FROM runs WHERE run_id = $run", run=run_id
    )
    return _load(run)


@st.cache_resource(max_entries=2, show_spinner="Loading the model")
def _load(run: dict[str, Any]) -> "Champion":
    from models.core.storage import load_champion
    from models.studies import find_study

    return load_champion(find_study(run["study"]), run["run_id"], run["trained_on"])
