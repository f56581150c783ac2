"""The pages, grouped by the job that they serve."""

from pathlib import Path

import streamlit as st

from dashboard.shell.patient_lists import OPEN_PAGE
from dashboard.study_views.views import PageEntry, Section, all_views

PAGES = Path(__file__).parent / "app_pages"
HISTORY_SCRIPT = (PAGES.parent / "assets" / "history.js").read_text("utf-8")

SHARED_PAGES = (
    PageEntry(Section.HOME, PAGES / "overview.py", "Overview", "home"),
    PageEntry(Section.ANALYSE, PAGES / "cohort.py", "Cohort", "groups"),
    PageEntry(Section.ANALYSE, PAGES / "indicators.py", "Indicators", "speed"),
    PageEntry(Section.ANALYSE, PAGES / "compare_drugs.py", "Compare drugs", "balance"),
    PageEntry(Section.ANALYSE, PAGES / "groups.py", "Groups", "filter_alt"),
    PageEntry(Section.ANALYSE, PAGES / "rules.py", "Rules", "checklist"),
    PageEntry(Section.ANALYSE, PAGES / "import_files.py", "Import", "upload"),
    PageEntry(Section.ANALYSE, PAGES / "extracts.py", "Extracts", "download"),
    PageEntry(Section.QUALITY, PAGES / "review.py", "Review", "flag"),
    PageEntry(Section.QUALITY, PAGES / "drift.py", "Drift", "monitoring"),
    PageEntry(Section.QUALITY, PAGES / "data_quality.py", "Data quality", "rule"),
    PageEntry(Section.CLINIC, PAGES / "patients.py", "Patients", "person_search"),
    PageEntry(Section.CLINIC, PAGES / "patient.py", "Patient", "person", listed=False),
    PageEntry(Section.CLINIC, PAGES / "watchlist.py", "Watchlist", "visibility"),
    PageEntry(Section.CLINIC, PAGES / "calculator.py", "Calculator", "calculate"),
    PageEntry(Section.METHODS, PAGES / "leaderboard.py", "Leaderboard", "leaderboard"),
    PageEntry(Section.METHODS, PAGES / "explanations.py", "Explanations", "insights"),
    PageEntry(Section.METHODS, PAGES / "robustness.py", "Robustness", "vibration"),
)


def page_entries() -> list[PageEntry]:
    return [
        *SHARED_PAGES,
        *(page for views in all_views().values() for page in views.pages),
    ]


def open_navigation() -> st.Page:
    """Draw the sidebar's menu, and return the page that the address names."""
    page = st.navigation(_sections(), expanded=True)
    [file] = [entry.file for entry in page_entries() if entry.title == page.title]
    st.session_state[OPEN_PAGE] = page.title, file
    st.html(f"<style>:root {{ --preparing: 'Preparing the {page.title} page…'; }}</style>")
    with st.container(key="history_script"):
        st.html(f"<script>{HISTORY_SCRIPT}</script>", unsafe_allow_javascript=True)
    return page


def _sections() -> dict[str, list[st.Page]]:
    entries = page_entries()
    pages = {
        section.value: [_page(e) for e in entries if e.section is section] for section in Section
    }
    return {title: listed for title, listed in pages.items() if listed}


def _page(entry: PageEntry) -> st.Page:
    return st.Page(
        entry.file,
        title=entry.title,
        icon=f":material/{entry.icon}:",
        default=entry.section is Section.HOME,
        visibility="visible" if entry.listed else "hidden",
    )
