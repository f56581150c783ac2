"""Who is looking at this page, and at which state of the warehouse."""

import streamlit as st

from warehouse.read.population import Viewer
from warehouse.read.snapshot import pin

VIEWER = "_viewer"


def begin_page(viewer: Viewer) -> None:
    st.session_state[VIEWER] = viewer
    pin()


def viewer() -> Viewer:
    return st.session_state[VIEWER]
