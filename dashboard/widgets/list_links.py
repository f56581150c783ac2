"""The links from a patient to the list that they were chosen from, and to its other patients."""

from urllib.parse import parse_qsl, urlsplit

import streamlit as st

from dashboard.shell.patient_lists import LIST_PARAMETER, ShownList, list_in_address


def show_list_links() -> None:
    """Draw the links in a horizontal container. A patient with no list gets "All patients"."""
    shown = list_in_address()
    if shown is None:
        kept = {key: st.query_params[key] for key in ("cohort", "group") if key in st.query_params}
        st.page_link("app_pages/patients.py", label="All patients", query_params=kept)
        return
    label = "All patients" if shown.file.stem == "patients" else f"Back to {shown.title}"
    st.page_link(shown.file, label=label, query_params=shown.parameters)
    _show_neighbours(shown)


def _show_neighbours(shown: ShownList) -> None:
    rows = [dict(parse_qsl(urlsplit(link).query)) for link in shown.links]
    own = [place for place, row in enumerate(rows) if row["patient"] == st.query_params["patient"]]
    if not own or len(rows) == 1:
        return
    # A patient may have several rows, such as one for each eye.
    record = st.query_params.get("record")
    place = next((place for place in own if rows[place].get("record") == record), own[0])

    def link(label: str, icon: str, to: int) -> None:
        exists = 0 <= to < len(rows)
        st.page_link(
            "app_pages/patient.py",
            label=label,
            icon=f":material/{icon}:",
            icon_position="left" if to < place else "right",
            query_params=rows[to if exists else place]
            | {LIST_PARAMETER: st.query_params[LIST_PARAMETER]},
            disabled=not exists,
        )

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        link("Previous", "chevron_left", place - 1)
        st.caption(f"{place + 1:,} of {len(rows):,}", width="content")
        link("Next", "chevron_right", place + 1)
