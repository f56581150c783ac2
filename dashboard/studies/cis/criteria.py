"""The verdicts of the McDonald criteria, which are shown above any estimate of conversion."""

from collections.abc import Sequence

import streamlit as st

from warehouse.outcomes.mcdonald_rules import CANNOT_TELL, MET, NOT_MET, McDonaldVerdict

BADGES = {MET: "orange", NOT_MET: "blue", CANNOT_TELL: "gray"}
PROVISO = "The criteria assume a typical first attack with no better explanation."
ALREADY_MS = (
    "This is already MS by the criteria, so “conversion” means only becoming clinically definite."
)
CONVERTED = "With a second attack, this is clinically definite MS. No risk of conversion is given."


def show_criteria(
    verdicts: Sequence[McDonaldVerdict], second_attack: bool | None, dated: str = ""
) -> None:
    """Show each verdict with its reason. `dated` says which stored work-up they are about."""
    with st.container(border=True, gap="xsmall"):
        if dated:
            st.markdown(dated)
        for criteria, result, reason in verdicts:
            st.markdown(f"**McDonald {criteria}:** :{BADGES[result]}-badge[**{result}**] {reason}")
        st.caption(_conclusion(verdicts, second_attack))


def criteria_in_words(
    verdicts: Sequence[McDonaldVerdict], second_attack: bool | None, dated: str
) -> str:
    said = (f"McDonald {criteria}: {result}. {reason}" for criteria, result, reason in verdicts)
    return " ".join([dated, *said, _conclusion(verdicts, second_attack)])


def _conclusion(verdicts: Sequence[McDonaldVerdict], second_attack: bool | None) -> str:
    if second_attack:
        return f"{PROVISO} {CONVERTED}"
    if any(verdict.result == MET for verdict in verdicts):
        return f"{PROVISO} {ALREADY_MS}"
    return PROVISO
