"""Stops every page until an allowed person has logged in, where a login is required."""

import streamlit as st

from dashboard.shell.access import login_for
from dashboard.widgets.wording import escaped


def admit() -> bool:
    """Whether to show the app. The list is read each time, so removing someone acts at once."""
    login = login_for(st.get_option("server.address") or "localhost")
    if login is None:
        return True
    if not st.user.get("is_logged_in"):
        st.title("Ranvier")
        st.write("This dashboard holds patient data. Log in to continue.")
        st.button("Log in", type="primary", on_click=st.login)
        return False
    email = logged_in_as() or ""
    # Some providers omit `email_verified`, but one that denies it has not checked the address.
    if email not in login.allowed or str(st.user.get("email_verified")).lower() == "false":
        st.title("Ranvier")
        st.error(f"{escaped(email) or 'This account'} is not on the list of allowed people.")
        st.button("Log out", on_click=st.logout)
        return False
    st.sidebar.caption(f"Logged in as {escaped(email)}")
    st.sidebar.button("Log out", type="tertiary", on_click=st.logout)
    return True


def logged_in_as() -> str | None:
    return str(st.user.get("email", "")).lower() if st.user.get("is_logged_in") else None
