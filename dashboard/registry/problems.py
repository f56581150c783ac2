"""What the checks found in one patient's rows, said wherever a figure from them is shown."""

from collections.abc import Sequence

import streamlit as st

from dashboard.widgets.wording import bullets, counted, sentence
from warehouse.read.population import Population
from warehouse.read.quality.checks import problems_of


def problems_in_words(population: Population, patient_id: str, tables: Sequence[str]) -> list[str]:
    """Plain text."""
    said = []
    for problem, details, action, file, lines in problems_of(population, patient_id, tables).rows():
        where = f"{file}, line {', '.join(map(str, lines))}"
        values = f"The first: {details}" if details and len(lines) > 1 else details
        said.append(
            " ".join(filter(None, (f"{problem}.", values, f"{sentence(action)} ({where}).")))
        )
    return said


def show_problems(population: Population, patient_id: str, tables: Sequence[str]) -> None:
    if problems := problems_in_words(population, patient_id, tables):
        heading = f"**{counted(len(problems), 'problem')} in this patient's data**"
        st.warning(f"{heading}\n{bullets(problems)}")
