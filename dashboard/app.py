"""The dashboard's entry point, which Streamlit runs for every page."""

from pathlib import Path

import streamlit as st

from dashboard.shell.data import begin_page
from dashboard.shell.gate import admit
from dashboard.shell.navigation import sections
from dashboard.widgets.wording import escaped
from warehouse.errors import UserError
from warehouse.read.population import Viewer

ASSETS = Path(__file__).parent / "assets"

st.set_page_config(page_icon=ASSETS / "icon.svg", layout="wide", initial_sidebar_state=220)
st.logo(ASSETS / "logo.svg", icon_image=ASSETS / "icon.svg", size="large")
st.html(ASSETS / "style.css")
page = st.navigation(sections(), expanded=True)
st.sidebar.caption("For research and quality work. Not a medical device.")
try:
    if admit():
        begin_page(Viewer())
        page.run()
except UserError as error:
    st.error(escaped(str(error)))
