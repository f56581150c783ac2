"""What the current user may see, and the state of the warehouse that the page reads."""

import streamlit as st

from warehouse.read.population import Viewer
from warehouse.read.snapshot import pin

VIEWER = "_viewer"


def begin_page(viewer: Viewer) -> None:
    st.session_state[VIEWER] = viewer
    pin()


def viewer() -> Viewer:
    return st.session_state[VIEWER]
