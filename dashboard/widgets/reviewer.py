"""The name that is stored with a verdict or a data query."""

import streamlit as st

from dashboard.shell.access.people import Role
from dashboard.shell.current_user import may, remember_name, reviewer_name


def current_reviewer() -> str | None:
    """The person's name, if they have given one and their role lets them decide."""
    return reviewer_name() if may(Role.REVIEWER) else None


def ask_for_reviewer(action: str) -> str | None:
    """Return the reviewer's name. If there is none, ask for it or say which role is needed."""
    if not may(Role.REVIEWER):
        st.caption(f"It takes a reviewer to {action}. Ask whoever runs Ranvier.")
    elif not reviewer_name():
        with st.form("reviewer", border=False, width=460):
            st.text_input(
                f"Your name, which is stored when you {action}", key="reviewer_name", max_chars=200
            )
            st.form_submit_button(
                "Start reviewing",
                type="primary",
                on_click=lambda: remember_name(st.session_state["reviewer_name"]),
            )
    return current_reviewer()
