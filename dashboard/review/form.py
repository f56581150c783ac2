"""The form for a verdict."""

from collections.abc import Collection, Mapping

import streamlit as st

from dashboard.review.case import in_words
from dashboard.review.session import Address, Case, ReviewSession
from dashboard.shell.current_user import logged_in_as
from dashboard.widgets.reviewer import ask_for_reviewer
from dashboard.wording import counted, escaped, sentence
from warehouse.errors import UserError
from warehouse.read.quality.record_fields import field_values, record_fields
from warehouse.store.decisions.reviews import (
    DATA_ERROR,
    VERDICTS,
    FieldValue,
    UnseenVerdictError,
    Verdict,
    WrongField,
    add_reviews,
)

FAILURE = "_review_failure"
Values = Mapping[str, Mapping[str, FieldValue]]
"""What each field held for each record when the form was drawn."""


def show_verdict_form(session: ReviewSession, case: Case, *, has_others: bool) -> None:
    reviewer = ask_for_reviewer("give a verdict")
    if reviewer is None:
        return
    form, fields = case.form, record_fields(session.scope.records)
    values = (
        field_values(session.scope, fields.values(), form.record_ids) if form.asks_for_field else {}
    )
    # A click carries what was drawn, so it cannot land on a run or a load published meanwhile.
    drawn = (session, case, values, reviewer)
    with st.form(form.key, border=False, enter_to_submit=False):
        st.text_input(
            "Note",
            key=f"{form.key}_note",
            placeholder="Note (optional, except for a data error)",
            max_chars=4000,
            label_visibility="collapsed",
        )
        for column, verdict in zip(st.columns(2, gap="xsmall") * 2, VERDICTS, strict=True):
            column.form_submit_button(
                sentence(verdict), on_click=_submit, args=(*drawn, verdict), width="stretch"
            )
        # Everything else is under the buttons, so that they are in one place for every patient.
        _show_coverage(session, case)
        if form.asks_for_field:
            shown = case.covered[0].record_id
            with st.container(horizontal=True, vertical_alignment="bottom"):
                st.selectbox(
                    "Which field is wrong?",
                    list(fields),
                    index=None,
                    format_func=lambda name: f"{fields[name].title} ({values[name][shown].words})",
                    key=f"{form.key}_field",
                    placeholder="Choose a field",
                )
                st.form_submit_button(
                    "Raise query", type="primary", on_click=_submit, args=(*drawn, DATA_ERROR)
                )
            st.caption("Say what is wrong in the note above. The patient's site will read it.")
        if form.refused_verdict:
            _show_choice(*drawn, form.refused_verdict)
    if form.message:
        st.warning(escaped(form.message))
    if case.also_open_by:
        st.caption(f":orange[Also being reviewed by {escaped(', '.join(case.also_open_by))}.]")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"Reviewing as {escaped(reviewer)}")
        show_back_button(session)
        st.button(
            "Skip",
            icon=":material/skip_next:",
            type="tertiary",
            on_click=session.move_on,
            disabled=not has_others,
        )


def show_failure() -> None:
    """Show why a verdict was not stored, in a placeholder that keeps the form from moving."""
    place = st.empty()
    if failure := st.session_state.pop(FAILURE, None):
        place.error(escaped(failure))


def show_back_button(session: ReviewSession) -> None:
    """Offer to return to the records of the last verdict, to correct it."""
    if last := session.last_reviewed:
        st.button(
            "Back",
            icon=":material/undo:",
            type="tertiary",
            help=f"Change the verdict on patient {escaped(last.patient)}",
            on_click=session.go_to,
            args=(last,),
        )


def _show_coverage(session: ReviewSession, case: Case) -> None:
    noun, covered = session.scope.records.record, case.covered
    if len(covered) > 1:
        st.checkbox(
            f"Apply to all {counted(len(covered), f'flagged {noun}')} of this patient"
            if len(covered) == len(case.records)
            else f"Apply to {len(covered)} of this patient's {len(case.records)} flagged {noun}s",
            value=True,
            key=f"{case.form.key}_all",
            help=escaped("; ".join(record.title for record in covered)),
        )


def _show_choice(
    session: ReviewSession, case: Case, values: Values, reviewer: str, verdict: str
) -> None:
    standing = (record.review for record in case.covered if record.review)
    unseen = [review for review in standing if review.review_id not in case.form.known_reviews]
    said = dict.fromkeys(in_words(session.scope, review) for review in unseen)
    st.warning("  \n".join([str(UnseenVerdictError()), *said]))
    with st.container(horizontal=True):
        st.form_submit_button("Keep theirs", type="primary", on_click=session.move_on)
        st.form_submit_button(
            f"Replace with “{verdict}”",
            on_click=_store,
            args=(session, case, values, reviewer, verdict, [r.review_id for r in unseen]),
        )


def _submit(
    session: ReviewSession, case: Case, values: Values, reviewer: str, verdict: str
) -> None:
    form = case.form
    if form is not session.form:
        return
    if verdict == DATA_ERROR and not values:
        form.asks_for_field, form.message = True, None
    elif verdict == session.last_verdict != DATA_ERROR and session.has_just_arrived:
        form.message = "That looked like a double click, so nothing was stored for this patient."
    else:
        _store(session, case, values, reviewer, verdict)


def _store(
    session: ReviewSession,
    case: Case,
    values: Values,
    reviewer: str,
    verdict: str,
    overruled: Collection[str] = (),
) -> None:
    form, first = case.form, case.covered[0]
    note, for_all, name = (
        st.session_state.get(f"{form.key}_{n}") for n in ("note", "all", "field")
    )
    field = WrongField(name, values[name]) if name and verdict == DATA_ERROR else None
    form.message = form.refused_verdict = None
    try:
        given = Verdict(reviewer, logged_in_as() is not None, verdict, note or "", field)
    except UserError as error:
        form.message = str(error)
        return
    records = case.covered if for_all else [first]
    try:
        add_reviews(given, [r.seen for r in records], replacing={*form.known_reviews, *overruled})
    except UnseenVerdictError:
        form.refused_verdict = verdict
        return
    except UserError as error:
        st.session_state[FAILURE] = f"{error} Your note was: {note}" if note else str(error)
        return
    session.last_verdict = verdict
    session.last_reviewed = Address(first.patient_id, first.record_id)
    if remaining := case.covered[len(records) :]:
        session.go_to(Address(first.patient_id, remaining[0].record_id))
    else:
        session.move_on()
    st.toast(f"Patient {escaped(first.patient_id)}: {verdict}", icon=":material/check:")
