"""The sentence that goes with EDSS-based figures of a site whose rating has shifted."""

from collections.abc import Iterable

import streamlit as st

from dashboard.wording import escaped
from warehouse.read.quality.rating_shifts import RatingShift


def shifts_in_words(shifts: Iterable[RatingShift]) -> str:
    """A sentence for each shift, as plain text."""
    return " ".join(map(str, shifts))


def warn_of_shifts(shifts: Iterable[RatingShift]) -> None:
    if words := shifts_in_words(shifts):
        st.markdown(f":orange[:material/warning:] {escaped(words)}")
