"""The dashboard's entry point, which Streamlit runs for every page."""

from pathlib import Path

import streamlit as st

from dashboard.navigation import open_navigation
from dashboard.shell.access.people import Role
from dashboard.shell.current_user import may, person, show_person
from dashboard.shell.errors import show_error
from dashboard.shell.viewer import begin_page
from dashboard.wording import escaped
from warehouse.errors import UserError
from warehouse.read.population import Viewer
from warehouse.rules.rules_file import mistake_in_rules

ASSETS = Path(__file__).parent / "assets"

st.set_page_config(page_icon=ASSETS / "icon.svg", layout="wide", initial_sidebar_state=220)
st.logo(ASSETS / "logo.svg", icon_image=ASSETS / "icon.svg", size="large")
st.html(ASSETS / "style.css")
page = open_navigation()
st.sidebar.caption("For research and quality work. Not a medical device.")
with st.container(key="person", horizontal=True, vertical_alignment="center", width="content"):
    show_person()
try:
    begin_page(Viewer(person().real_cohorts, person().sites))
    if may(Role.MANAGER) and (mistake := mistake_in_rules()):
        st.warning(escaped(mistake))
    page.run()
except UserError as error:
    show_error(error)
