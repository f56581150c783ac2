"""Each site's data queries: sending them, taking in the answers, and deciding one by hand."""

import re
from collections.abc import Sequence

import polars as pl
import streamlit as st

from dashboard.quality.sites import site_title
from dashboard.quality.workbook import CORRECT, CORRECTED, read_answers, write_workbook
from dashboard.widgets.layout import PATIENT, table, titled, without_empty_columns
from dashboard.widgets.reviewer import ask_for_reviewer
from dashboard.wording import bullets, counted, escaped, sentence
from warehouse.database import now
from warehouse.errors import UserError
from warehouse.read.population import Population
from warehouse.read.quality.data_queries import by_site, data_queries, pending, shown_histories
from warehouse.read.releases import source_of
from warehouse.selection.conditions import OneOf
from warehouse.store.decisions.query_events import (
    CLOSED,
    CONFIRMED,
    OPEN,
    PENDING,
    SENT,
    SETTLED,
    STATUSES,
    add_events,
)

LISTED_QUERIES = 1000
LISTED_UNCLEAR = 20
MESSAGES, UPLOADS = "_query_messages", "_answer_uploads"
LISTS = {"Open or sent": PENDING} | {sentence(status): (status,) for status in STATUSES}
SITE_TITLES = {
    "site": "Site",
    **{status: sentence(status) for status in PENDING},
    "median_days": "Median wait (days)",
    "oldest_days": "Longest wait (days)",
    **{status: sentence(status) for status in SETTLED},
}
QUERY_TITLES = {
    "patient_id": PATIENT,
    "site": "Site",
    "status": "Status",
    "age_days": "Days waiting",
    "problem": "Problem",
    "details": "Details",
    "answer": "Site's answer",
    "note": "Comment",
    "source": "File and line",
}
EVENT_TITLES = {
    "noted_at": "When (UTC)",
    "noted_by": "By",
    "status": "Status",
    "answer": "Site's answer",
    "note": "Comment",
}


def show_queries(population: Population, queries: pl.DataFrame) -> None:
    with st.container():
        for show, message in st.session_state.pop(MESSAGES, []):
            show(message)
    if queries.is_empty():
        st.success("There is nothing to ask any site.")
        return
    sites = by_site(queries)
    named = sites.with_columns(site=pl.Series(map(site_title, sites["site"])))
    table(titled(named, SITE_TITLES), "queries_by_site", population)
    if (source := source_of(population)) != population.cohort:
        st.caption(
            "These are the queries as they stood when the release was made. To send or answer "
            f"queries, choose the cohort “{escaped(source)}”."
        )
        _show_list(population, queries, None)
        return
    reviewer = ask_for_reviewer("send queries and load answers")
    sending, answering = st.columns(2, gap="medium")
    if waiting := sites.filter(pl.sum_horizontal(PENDING) > 0)["site"].to_list():
        with sending:
            _show_sending(population, waiting, reviewer)
    if reviewer:
        key = f"answers_{st.session_state.setdefault(UPLOADS, 0)}"
        answering.file_uploader(
            "Upload a workbook that a site has answered",
            ["xlsx", "xlsm", "xls", "ods", "csv"],
            key=key,
            on_change=_load_answers,
            args=(population, key, reviewer),
        )
    _show_list(population, queries, reviewer)


def _show_sending(population: Population, sites: list[str | None], reviewer: str | None) -> None:
    by_title = {site_title(site): site for site in sites}
    title = st.selectbox("Site to ask", list(by_title), key=f"write_to_{population.cohort}")
    # The queries are read again for this site alone, so that none names another site's patient.
    theirs = pending(data_queries(population.where(OneOf("site", (by_title[title],)))))
    unsent = theirs.filter(status=OPEN)["query_id"].to_list()
    name = "_".join(re.findall(r"\w+", title))
    with st.container(horizontal=True):
        st.download_button(
            f"Download {counted_queries(theirs.height)}",
            lambda: write_workbook(theirs, simulated=population.simulated),
            f"queries_{name}_{now():%Y-%m-%d}{'_simulated' if population.simulated else ''}.xlsx",
            icon=":material/download:",
            type="primary",
            on_click="ignore",
        )
        if reviewer:
            st.button(
                f"Mark {counted_queries(len(unsent))} as sent"
                if unsent
                else "All are marked as sent",
                disabled=not unsent,
                on_click=_mark,
                args=(population, theirs.filter(status=OPEN), SENT, reviewer),
            )


def _show_list(population: Population, queries: pl.DataFrame, reviewer: str | None) -> None:
    wanted = st.selectbox(
        "Show queries that are", list(LISTS), key="queries", bind="query-params", width=220
    )
    listed = queries.filter(pl.col("status").is_in(LISTS[wanted]))
    if listed.is_empty():
        st.caption(f"No query is {wanted.lower()}.")
        return
    shown = listed.head(LISTED_QUERIES)
    # A selection holds row numbers, so a new key clears it whenever the rows change.
    key = f"query_rows_{hash(tuple(shown['query_id', 'status'].rows()))}"
    table(
        without_empty_columns(titled(shown, QUERY_TITLES)),
        "data_queries",
        population,
        whole=lambda: titled(listed, QUERY_TITLES),
        key=key,
        on_select="rerun",
    )
    if listed.height > LISTED_QUERIES:
        st.caption(f"The oldest {LISTED_QUERIES:,} queries are shown. The downloads have all.")
    selected: Sequence[int] = st.session_state[key]["selection"]["rows"]
    if not selected:
        st.caption("Tick queries to see their history, or to confirm, close or reopen them.")
        return
    chosen = shown[list(selected)]
    if reviewer:
        _show_deciding(population, chosen, reviewer)
    if (events := shown_histories(population, chosen)).height:
        titles = {"patient_id": PATIENT, "problem": "Problem"} | EVENT_TITLES
        table(titled(events, titles), "query_history", population)


def _show_deciding(population: Population, chosen: pl.DataFrame, reviewer: str) -> None:
    decisions = {
        "Confirm as correct": (CONFIRMED, pending(chosen).filter("is_stored")),
        "Close": (CLOSED, pending(chosen)),
        "Reopen": (OPEN, chosen.filter(pl.col("status").is_in((SENT, CONFIRMED, CLOSED)))),
    }
    if not pending(chosen)["is_stored"].all():
        st.caption(
            "A value that could not be stored cannot be confirmed as correct. If the site has no "
            "better value, close the query."
        )
    with st.form("decide", border=False), st.container(horizontal=True):
        st.text_input(
            "Why",
            key="why",
            placeholder="Reason (needed to close a query)",
            label_visibility="collapsed",
        )
        for label, (status, rows) in decisions.items():
            st.form_submit_button(
                label,
                disabled=rows.is_empty(),
                on_click=_decide,
                args=(population, rows, status, reviewer),
            )


def _decide(population: Population, drawn: pl.DataFrame, status: str, by: str) -> None:
    why = st.session_state["why"].strip() or None
    if status == CLOSED and why is None:
        st.toast("Give a reason to close a query.", icon=":material/warning:")
    else:
        _mark(population, drawn, status, by, why)


def _mark(
    population: Population, drawn: pl.DataFrame, status: str, by: str, note: str | None = None
) -> None:
    """Mark the queries that are still as they were drawn, since a colleague may have acted."""
    same = ["query_id", "status", "fingerprint"]
    rows = data_queries(population).join(drawn, on=same, how="semi")
    marked = rows.with_columns(status=pl.lit(status), answer=None, note=pl.lit(note))
    try:
        add_events(marked, by)
    except UserError as error:
        st.session_state[MESSAGES] = [(st.error, escaped(error))]
        return
    st.toast(f"{counted_queries(rows.height)} marked as {status}", icon=":material/check:")
    if changed := drawn.height - rows.height:
        left = f"A colleague or a load had just changed {counted_queries(changed)}. Look again."
        st.session_state[MESSAGES] = [(st.warning, left)]


def _load_answers(population: Population, key: str, by: str) -> None:
    file = st.session_state[key]
    st.session_state[UPLOADS] += 1
    try:
        answers = read_answers(file.name, file.getvalue(), data_queries(population.unfiltered()))
        add_events(answers.new, by)
    except UserError as error:
        st.session_state[MESSAGES] = [(st.error, escaped(error))]
        return
    new = answers.new
    counts = {
        CONFIRMED: new.filter(answer=CORRECT, status=CONFIRMED).height,
        "corrected, which the next export should show": new.filter(answer=CORRECTED).height,
    }
    said = f"**{counted(new.height, 'answer')} loaded** from {escaped(file.name)}"
    for opening, some in ((": ", counts), (". Rows that changed nothing: ", answers.passed_over)):
        if listed := [f"{count:,} {what}" for what, count in some.items() if count]:
            said += opening + "; ".join(listed)
    messages = [(st.success, f"{said}.")]
    if answers.unclear:
        heading = f"**Please check {counted(len(answers.unclear), 'row')} of the workbook.**"
        messages.append((st.warning, f"{heading}\n{bullets(answers.unclear[:LISTED_UNCLEAR])}"))
    st.session_state[MESSAGES] = messages


def counted_queries(count: int) -> str:
    return "1 query" if count == 1 else f"{count:,} queries"
