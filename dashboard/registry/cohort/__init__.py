"""The registry's statistics, as tabs of the Cohort page."""

from dashboard.registry.cohort import tabs

TABS = {
    "Follow-up": tabs.show_follow_up,
    "Relapses": tabs.show_relapses,
    "Worsening": tabs.show_worsening,
    "Treatments": tabs.show_treatments,
    "NEDA-3": tabs.show_neda,
    "Milestones": tabs.show_milestones,
}
