"""How long it takes to reach EDSS 4, EDSS 6 and SPMS."""

import streamlit as st

from dashboard.registry.tabs.curves import CurveWords, from_the_start, show_curves
from dashboard.registry.tabs.parts import choice
from dashboard.widgets.wording import left_out_in_words
from warehouse.read.describing.comparison import Comparison
from warehouse.read.registry.outcomes import AGE_AT, CLOCKS, left_out_of_milestone, milestone_counts


def show_milestones(comparison: Comparison) -> None:
    with st.container(horizontal=True, gap="medium"):
        milestone = choice("milestone", ["EDSS 4", "EDSS 6", "SPMS"])
        clock = choice("since", list(CLOCKS), "from {}")
    if milestone_counts(comparison, milestone, clock).is_empty():
        clock = "first visit"
    by_tier = comparison.field == "first_efficacy"
    comparison = from_the_start(comparison, AGE_AT[clock], ["first_efficacy"] if by_tier else [])
    words = CurveWords(
        "milestones",
        share=f"Share who have reached {milestone}",
        time=f"Years since {clock}",
        event="Patients who reached it",
        still_free=f"had not reached {milestone}",
    )
    left_out = left_out_in_words(left_out_of_milestone(comparison, milestone, clock))
    show_curves(comparison, milestone_counts(comparison, milestone, clock), words, left_out)
    if by_tier:
        st.caption(
            "A patient counts under “none” until their first drug. Who gets which drug depends on "
            "how ill they are, so these curves are not the drugs' effects."
        )
    counts_when = (
        "SPMS counts from its recorded date"
        if milestone == "SPMS"
        else "An EDSS level counts once it holds for six months"
    )
    st.caption(f"Kaplan-Meier, from {clock}. Patients enter at their first visit. {counts_when}.")
