"""How long it takes to reach EDSS 4, EDSS 6 and SPMS."""

import streamlit as st

from dashboard.registry.tabs.curves import CurveWords, compare_at_time_zero, show_curves
from dashboard.registry.tabs.parts import choice
from dashboard.wording import left_out_in_words
from warehouse.read.describing.comparison import GroupComparison
from warehouse.read.registry.outcomes import AGE_AT, CLOCKS, left_out_of_milestone, milestone_counts


def show_milestones(comparison: GroupComparison) -> None:
    with st.container(horizontal=True, gap="medium"):
        milestone = choice("milestone", ["EDSS 4", "EDSS 6", "SPMS"])
        clock = choice("since", list(CLOCKS), "from {}")
    if (
        milestone_counts(comparison, milestone, clock).is_empty()
        and not milestone_counts(comparison, milestone, "first visit").is_empty()
    ):
        st.info(
            "The curve starts at the first visit. It cannot start from onset, because no patient "
            "at risk has a date of onset on or before their first visit."
        )
        clock = "first visit"
    by_tier = comparison.field == "first_efficacy"
    comparison = compare_at_time_zero(
        comparison, AGE_AT[clock], ["first_efficacy"] if by_tier else []
    )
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
            "A patient counts under “none” until starting their first drug. The choice of drug "
            "depends on how ill a patient is, so these curves do not measure the drugs' effects."
        )
    counts_when = (
        "SPMS counts from its recorded date"
        if milestone == "SPMS"
        else "An EDSS level counts once it holds for six months"
    )
    st.caption(
        f"These are Kaplan-Meier estimates of the time from {clock}. A patient is at risk only "
        f"from their first visit. {counts_when}."
    )
