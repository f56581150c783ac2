"""What can be downloaded about a run: its card or its validation, and the model itself."""

from functools import partial

import streamlit as st

from dashboard.reports.buttons import rounded_report_buttons
from dashboard.reports.model_card import exported_model, model_card, validation_report
from dashboard.shell.access.people import Role
from dashboard.shell.current_user import may
from dashboard.widgets.layout import file_stem
from dashboard.wording import escaped
from warehouse.errors import UserError
from warehouse.read.results.runs import Run


def offer_report(run: Run, *, is_champion: bool) -> None:
    if run.imported_from:
        rounded_report_buttons(
            "Validation", "validation", run.scope, partial(validation_report, run)
        )
    elif is_champion:
        rounded_report_buttons("Model card", "model_card", run.scope, partial(model_card, run))


def offer_export(run: Run) -> None:
    if not (may(Role.MANAGER) and run.is_exportable):
        return
    opener = st.popover("Export the model", width="stretch", key="export", on_change="rerun")
    if not opener.open:
        return
    opener.caption(
        "The file holds the model and its model card, for another registry to import and test. "
        "It holds no patient's id or row."
    )
    try:
        with opener, st.spinner("Packing the model"):
            content = exported_model(run)
    except UserError as error:
        opener.error(escaped(error))
    else:
        name = f"{file_stem(run.scope.study, run.scope)}.model"
        opener.download_button(
            "Download the model", content, name, type="primary", on_click="ignore"
        )
