"""The problems that the checks found in one patient's rows, in words."""

from collections.abc import Sequence

import streamlit as st

from dashboard.wording import bullets, counted
from etl.checking.problems import KEPT, MADE_MISSING, SET_ASIDE
from warehouse.read.population import Population
from warehouse.read.quality.checks import problems_of

ACTIONS = {
    KEPT: "The data is shown as it was recorded.",
    MADE_MISSING: "The value is treated as unknown.",
    SET_ASIDE: "The data there was not loaded.",
}


def problems_in_words(population: Population, patient_id: str, tables: Sequence[str]) -> list[str]:
    """Describe each problem in plain text, with its place in the file and what was done."""
    said = []
    for problem, details, action, file, lines in problems_of(population, patient_id, tables).rows():
        where = f"{'lines' if len(lines) > 1 else 'line'} {', '.join(map(str, lines))} of {file}"
        values = f"For example: {details}" if details and len(lines) > 1 else details
        done = f"See {where}. {ACTIONS.get(action, action)}"
        said.append(" ".join(filter(None, (f"{problem}.", values, done))))
    return said


def show_problems(population: Population, patient_id: str, tables: Sequence[str]) -> None:
    if problems := problems_in_words(population, patient_id, tables):
        heading = f"**{counted(len(problems), 'problem')} in this patient's data**"
        st.warning(f"{heading}\n{bullets(problems)}")
