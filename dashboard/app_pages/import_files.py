"""Bringing in an export, and training on it."""

import streamlit as st

from dashboard.importing.drugs import show_drug_names
from dashboard.importing.jobs import show_jobs
from dashboard.importing.model_import import show_model_import
from dashboard.importing.releasing import show_releases
from dashboard.importing.removing import show_removal
from dashboard.importing.undoing import show_latest_load
from dashboard.importing.upload import keep_upload, show_upload
from dashboard.shell.access.people import Role
from dashboard.shell.current_user import require
from dashboard.shell.scope import page_heading
from dashboard.widgets.layout import table
from dashboard.wording import sentence
from warehouse.dictionary import dictionary, template
from warehouse.export import to_csv, to_excel
from warehouse.tables import input_tables


def show_templates() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Table", list(input_tables()), key="table", bind="query-params", width=220
        )
        declared = input_tables()[name]
        st.download_button(
            "Excel template", to_excel(template(declared)), f"{name}.xlsx", on_click="ignore"
        )
        st.download_button(
            "CSV template",
            to_csv(template(declared)).encode("utf-8-sig"),
            f"{name}.csv",
            on_click="ignore",
        )
    st.caption(sentence(f"one row is {declared.one_row_is}"))
    table(dictionary(declared), f"{name}_dictionary", None, height="content")


page_heading(
    "Import",
    "Load your own export. It stays on this computer, and only matched columns are stored.",
)
require(Role.MANAGER, "import files, train models or remove a cohort")
OTHER_TABS = {
    "Train and score": show_jobs,
    "Import a model": show_model_import,
    "Latest load": show_latest_load,
    "Releases": show_releases,
    "Drug names": show_drug_names,
    "Templates": show_templates,
    "Remove a cohort": show_removal,
}
upload, *others = st.tabs(["Upload", *OTHER_TABS], key="tab", bind="query-params")
with upload:
    (show_upload if upload.open else keep_upload)()
for tab, show in zip(others, OTHER_TABS.values(), strict=True):
    if tab.open:
        with tab:
            show()
