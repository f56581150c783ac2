"""The name and role of the person who has the page open, whom the server has already admitted."""

from urllib.parse import quote, unquote

import streamlit as st

from dashboard.shell.access.authenticator import HOUR_SECONDS
from dashboard.shell.access.people import GUEST, Person, Role
from dashboard.shell.access.settings import WORKING_DAY_HOURS
from dashboard.shell.access.tab import PERSON
from dashboard.wording import escaped

NAME, NAME_COOKIE = "_reviewer_name", "ranvier_name"
USE_THE_KEY = "open the link that `ranvier serve` or `ranvier demo` printed"


def person() -> Person:
    admitted = st.user.get(PERSON)
    return Person.from_json(str(admitted)) if admitted else GUEST


def logged_in_as() -> str | None:
    return person().email


def may(role: Role) -> bool:
    return person().role >= role


def require(role: Role, action: str) -> None:
    """Stops the page, and says why, unless the person has the role."""
    if may(role):
        return
    if person() == GUEST:
        st.info(f"To {action}, {USE_THE_KEY}. That link gives this browser full access.")
    else:
        st.info(f"You need the {role.name.lower()} role to {action}. Ask whoever runs Ranvier.")
    st.stop()


def reviewer_name() -> str | None:
    """The login's address or, without a login, the name that this browser was given today."""
    kept = unquote(st.context.cookies.get(NAME_COOKIE, ""))
    return logged_in_as() or st.session_state.get(NAME, kept) or None


def remember_name(name: str) -> None:
    st.session_state[NAME] = name.strip()


def show_person() -> None:
    """Show the user's name, any limit on what they see, and the button to log out."""
    who = person()
    if who.email:
        sites = f", patients of {', '.join(who.sites)} only" if who.sites else ""
        st.caption(escaped(f"{who.email}: {who.role.name.lower()}{sites}"), width="content")
        if st.button("Log out", type="tertiary"):
            st.logout()
            st.stop()
        return
    if not who.real_cohorts:
        st.caption(f"Simulated cohorts only. To see real cohorts, {USE_THE_KEY}.", width="content")
    if name := reviewer_name():
        st.button(f"Not {escaped(name)}?", type="tertiary", on_click=remember_name, args=("",))
    if NAME in st.session_state:
        _keep_in_browser(st.session_state[NAME])


def _keep_in_browser(name: str) -> None:
    seconds = WORKING_DAY_HOURS * HOUR_SECONDS
    cookie = f"{NAME_COOKIE}={quote(name, safe='')}; max-age={seconds}; path=/; samesite=lax"
    st.html(f'<script>document.cookie = "{cookie}"</script>', unsafe_allow_javascript=True)
