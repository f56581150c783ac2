"""The form for a verdict."""

import time
from collections.abc import Collection

import streamlit as st

from dashboard.review.case import in_words
from dashboard.review.reviewer import ask_for_reviewer
from dashboard.review.sitting import Case, Sitting
from dashboard.shell.gate import logged_in_as
from dashboard.widgets.wording import counted, escaped, sentence
from warehouse.errors import UserError
from warehouse.store.decisions.reviews import VERDICTS, UnseenVerdictError, Verdict, add_reviews

FAILURE = "_review_failure"
GLANCE_SECONDS = 2.0
"""The same verdict again, sooner than this after a patient opens, is the rest of a double click."""


def show_verdict_form(sitting: Sitting, case: Case, *, has_others: bool) -> None:
    reviewer = ask_for_reviewer("give a verdict")
    if reviewer is None:
        return
    form, covered = case.form, case.covered
    with st.form(form.key, border=False, enter_to_submit=False):
        st.text_input(
            "Note",
            key=f"{form.key}_note",
            placeholder="Note (optional)",
            max_chars=4000,
            label_visibility="collapsed",
        )
        for column, verdict in zip(st.columns(2, gap="xsmall") * 2, VERDICTS, strict=True):
            # The click carries what was drawn, so it cannot land on a run published meanwhile.
            column.form_submit_button(
                sentence(verdict),
                on_click=_submit,
                args=(sitting, case, reviewer, verdict),
                width="stretch",
            )
        # Under the buttons, so that they are in the same place for every patient.
        if len(covered) > 1:
            flagged = counted(len(covered), f"flagged {sitting.scope.records.record}")
            st.checkbox(
                f"For all {flagged} of this patient"
                if len(covered) == len(case.records)
                else f"For {flagged}, of this patient's {len(case.records)}",
                value=True,
                key=f"{form.key}_all",
                help=escaped("; ".join(record.title for record in covered)),
            )
        if form.refused_verdict:
            _show_choice(sitting, case, reviewer, form.refused_verdict)
    if form.message:
        st.warning(escaped(form.message))
    if case.also_open_by:
        st.caption(f":orange[Also open with {escaped(', '.join(case.also_open_by))}.]")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"Reviewing as {escaped(reviewer)}")
        show_back_button(sitting)
        st.button(
            "Skip",
            icon=":material/skip_next:",
            type="tertiary",
            on_click=sitting.move_on,
            disabled=not has_others,
        )


def show_failure() -> None:
    """Apart from the form, whose patient may be gone. It keeps its place, so that the form does."""
    place = st.empty()
    if failure := st.session_state.pop(FAILURE, None):
        place.error(escaped(failure))


def show_back_button(sitting: Sitting) -> None:
    """To the records of the last verdict, to correct it."""
    if sitting.last_reviewed:
        st.button(
            "Back",
            icon=":material/undo:",
            type="tertiary",
            help=f"Change the verdict on patient {escaped(sitting.last_reviewed[0])}",
            on_click=sitting.go_to,
            args=sitting.last_reviewed,
        )


def _show_choice(sitting: Sitting, case: Case, reviewer: str, verdict: str) -> None:
    standing = (record.review for record in case.covered if record.review)
    unseen = [review for review in standing if review.review_id not in case.form.known_reviews]
    said = dict.fromkeys(map(in_words, unseen))
    st.warning("  \n".join([str(UnseenVerdictError()), *said]))
    with st.container(horizontal=True):
        st.form_submit_button("Keep theirs", type="primary", on_click=sitting.move_on)
        st.form_submit_button(
            f"Replace with “{verdict}”",
            on_click=_store,
            args=(sitting, case, reviewer, verdict, [review.review_id for review in unseen]),
        )


def _submit(sitting: Sitting, case: Case, reviewer: str, verdict: str) -> None:
    form = case.form
    if form is not sitting.form:
        return
    if verdict == sitting.last_verdict and time.monotonic() - form.opened_at < GLANCE_SECONDS:
        form.message = "That click came just as this form opened, so it was not stored."
        return
    _store(sitting, case, reviewer, verdict)


def _store(
    sitting: Sitting, case: Case, reviewer: str, verdict: str, overruled: Collection[str] = ()
) -> None:
    form, first = case.form, case.covered[0]
    note, for_all = st.session_state[f"{form.key}_note"], st.session_state.get(f"{form.key}_all")
    records = case.covered if for_all else [first]
    form.message = form.refused_verdict = None
    try:
        add_reviews(
            Verdict(reviewer, logged_in_as() is not None, verdict, note),
            [record.seen for record in records],
            replacing={*form.known_reviews, *overruled},
        )
    except UnseenVerdictError:
        form.refused_verdict = verdict
        return
    except UserError as error:
        st.session_state[FAILURE] = f"{error} Your note was: {note}" if note else str(error)
        return
    sitting.last_verdict, sitting.last_reviewed = verdict, (first.patient_id, first.record_id)
    st.toast(f"Patient {escaped(first.patient_id)}: {verdict}", icon=":material/check:")
    if remaining := case.covered[len(records) :]:
        sitting.go_to(first.patient_id, remaining[0].record_id)
    else:
        sitting.move_on()
