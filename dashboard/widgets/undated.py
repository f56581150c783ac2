"""The message that an undated cohort shows in place of anything that needs a calendar."""

import streamlit as st


def say_it_needs_a_calendar(what: str) -> None:
    st.info(f"{what} does not apply to an undated cohort, whose times are ages or study days.")
