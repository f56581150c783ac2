"""How long it takes to reach EDSS 4, EDSS 6 and SPMS."""

import streamlit as st

from dashboard.registry.tabs.curves import CurveWords, from_the_start, show_curves
from dashboard.registry.tabs.parts import choice
from warehouse.read.describing.comparison import Comparison
from warehouse.read.registry.outcomes import AGE_AT, CLOCKS, milestone_counts
from warehouse.read.registry.survival import FEWEST_AT_RISK


def show_milestones(comparison: Comparison) -> None:
    with st.container(horizontal=True, gap="medium"):
        milestone = choice("milestone", ["EDSS 4", "EDSS 6", "SPMS"])
        clock = choice("since", list(CLOCKS), "from {}")
    if milestone_counts(comparison, milestone, clock).is_empty():
        clock = "first visit"
    by_tier = comparison.field == "first_efficacy"
    comparison = from_the_start(comparison, AGE_AT[clock], ["first_efficacy"] if by_tier else [])
    words = CurveWords(
        "milestones", f"Share who have reached {milestone}", f"Years since {clock}", "Reached it"
    )
    show_curves(comparison, milestone_counts(comparison, milestone, clock), words)
    if by_tier:
        st.caption(
            "A patient counts under “none” until their first drug. Who gets which drug depends on "
            "how ill they are, so these curves are not the drugs' effects."
        )
    st.caption(
        f"Kaplan-Meier, from {clock}. Patients enter at their first visit, so those already at "
        "the milestone are left out. An EDSS level counts once it holds for six months. A curve "
        f"is drawn while {FEWEST_AT_RISK} or more are at risk."
    )
