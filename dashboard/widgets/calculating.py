"""What calculators share: the trained champion behind them, and their questions about input."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import streamlit as st

from dashboard.shell.scope import remembered_choice, show_basis
from dashboard.shell.viewer import viewer
from dashboard.wording import bullets
from warehouse.read.cohorts import populations
from warehouse.read.results.runs import Run
from warehouse.read.results.status import champion_of
from warehouse.wording import command

if TYPE_CHECKING:
    from models.core.champion import Champion


def choose_champion(study: str) -> Run:
    """Offer the champions that were trained on their own cohort, and return the chosen run.

    The page stops if there is no such champion.
    """
    runs = (champion_of(each.in_study(study)) for each in populations(viewer()).values())
    champions = {c.scope.cohort: c.run for c in runs if c and c.run.trained_on == c.scope.cohort}
    if not champions:
        st.info("An estimate needs a model trained on one of your cohorts. To train one, run:")
        st.code(command("train", study, "NAME"), language="bash")
        st.stop()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = champions[remembered_choice("Model of the cohort", "cohort", list(champions))]
        if chosen.simulated:
            st.warning(
                "This model learned from simulated data, so it says nothing about a real patient."
            )
    show_basis(chosen)
    return chosen


def show_questions(questions: Sequence[str]) -> None:
    """Ask about entries that contradict each other, above the result that they affect."""
    if questions:
        st.warning(f"**Please check what you entered.**\n{bullets(questions)}")


def fitted_champion(run: Run) -> "Champion":
    return _load(run.id, run.trained_at)


@st.cache_resource(max_entries=2, show_spinner="Loading the model")
def _load(run_id: int, trained_at: datetime) -> "Champion":
    """The time tells apart the runs of two homes."""
    from models.core.storage import load_champion

    return load_champion(run_id)
