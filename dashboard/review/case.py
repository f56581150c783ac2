"""One flagged patient: why they are here, and the form for a verdict."""

from collections.abc import Sequence

import streamlit as st

from dashboard.shell.access.people import Role
from dashboard.shell.gate import logged_in_as, may, remember_name, reviewer_name
from dashboard.widgets.wording import counted, escaped, percent, record_title, sentence
from warehouse.errors import UserError
from warehouse.read.population import Scope
from warehouse.read.quality.queue import Flag, FlaggedRecord
from warehouse.store.reviews import VERDICTS, Seen, Verdict, add_reviews

FAILURE, LAST_VERDICT = "_review_failure", "_last_verdict"
NAMED_FEATURES = 4


def title_of(record: FlaggedRecord) -> str:
    return record_title(record.patient_id, record.record_id)


def reasons_in_words(scope: Scope, record: FlaggedRecord) -> list[str]:
    return [f"**{sentence(flag.reason)}.** {_detail(scope, record, flag)}" for flag in record.flags]


def _detail(scope: Scope, record: FlaggedRecord, flag: Flag) -> str:
    prediction = record.prediction
    classes, predicted = prediction.classes, prediction.predicted
    position, baseline = classes.index(predicted), prediction.baseline_probabilities
    model = f"The model gives {percent(prediction.probabilities[position])} to “{predicted}”"
    if flag.features:
        values = prediction.values
        features = [scope.records.feature(name) for name in flag.features]
        named = [
            f.label if values[f.name] is None else f"{f.label} is {f.show(values[f.name])}"
            for f in features
        ]
        more = f" and {len(named) - NAMED_FEATURES} more" if len(named) > NAMED_FEATURES else ""
        return f"{', '.join(named[:NAMED_FEATURES])}{more}."
    if flag.reason == "contradicts the record":
        # A call allows for how rare a class is, so it need not be the likeliest class.
        chance = percent(prediction.probabilities[classes.index(str(prediction.label))])
        return f"The call rules out “{prediction.label}” ({chance}), which is what the record says."
    if flag.reason == "disagrees with the plain baseline" and baseline:
        return f"{model}; the baseline gives it {percent(baseline[position])}."
    return f"{model}."


def show_verdict_form(
    scope: Scope, records: Sequence[FlaggedRecord], following: str | None
) -> None:
    """`records` are on screen, the first in full. `following` is the patient to open next."""
    if failure := st.session_state.pop(FAILURE, None):
        st.error(escaped(failure))
    if not may(Role.REVIEWER):
        st.caption("It takes a reviewer to give a verdict. Ask whoever runs Ranvier.")
        return
    reviewer = _reviewer()
    if reviewer is None:
        return
    # The click carries what was drawn, so it cannot land on a prediction published meanwhile.
    key, seen = (
        f"verdict_{records[0].prediction.prediction_id}",
        [record.as_seen(scope) for record in records],
    )
    with st.form(key, border=False, enter_to_submit=False, clear_on_submit=True):
        st.text_input(
            "Note",
            key=f"{key}_note",
            placeholder="Note (optional)",
            max_chars=4000,
            label_visibility="collapsed",
        )
        for column, verdict in zip(st.columns(2, gap="xsmall") * 2, VERDICTS, strict=True):
            column.form_submit_button(
                sentence(verdict),
                on_click=_submit,
                args=(key, reviewer, verdict, seen, following),
                width="stretch",
            )
        # Under the buttons, so that they are in the same place for every patient.
        if len(records) > 1:
            flagged = counted(len(records), f"flagged {scope.records.record}")
            st.checkbox(
                f"For all {flagged} of this patient",
                value=True,
                key=f"{key}_all",
                help=escaped("; ".join(map(title_of, records))),
            )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"Reviewing as {escaped(reviewer)}")
        show_back_button(scope)
        st.button(
            "Skip",
            icon=":material/skip_next:",
            type="tertiary",
            on_click=open_patient,
            args=(following,),
            disabled=following is None,
        )


def show_back_button(scope: Scope) -> None:
    """To the patient of the last verdict, to correct it."""
    last: Seen | None = st.session_state.get(LAST_VERDICT)
    if last and (last.cohort, last.study) == (scope.cohort, scope.study):
        st.button(
            "Back",
            icon=":material/undo:",
            type="tertiary",
            help=f"Change the verdict on patient {escaped(last.patient_id)}",
            on_click=open_patient,
            args=(last.patient_id,),
        )


def open_patient(patient_id: str | None) -> None:
    if patient_id is None:
        st.query_params.pop("patient", None)
    else:
        st.query_params["patient"] = patient_id


def _reviewer() -> str | None:
    if name := reviewer_name():
        return name

    def remember() -> None:
        remember_name(st.session_state["reviewer_name"])

    with st.form("reviewer", border=False):
        st.text_input(
            "Your name, which is stored with each verdict", key="reviewer_name", max_chars=200
        )
        st.form_submit_button("Start reviewing", type="primary", on_click=remember)
    return None


def _submit(key: str, reviewer: str, verdict: str, seen: list[Seen], following: str | None) -> None:
    note, for_all = st.session_state[f"{key}_note"], st.session_state.get(f"{key}_all")
    try:
        add_reviews(
            Verdict(reviewer, logged_in_as() is not None, verdict, note),
            seen if for_all else seen[:1],
        )
    except UserError as error:
        st.session_state[FAILURE] = f"{error} Your note was: {note}" if note else str(error)
        return
    st.session_state[LAST_VERDICT] = seen[0]
    st.toast(f"Patient {escaped(seen[0].patient_id)}: {verdict}", icon=":material/check:")
    if for_all or len(seen) == 1:
        open_patient(following)
