"""How good the models are, and whether any beats the plain clinical baseline."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard.leaderboard import confidence, curves, evidence, history, ranking
from dashboard.leaderboard.champion import offer_another_champion
from dashboard.reports.model_buttons import offer_export, offer_report
from dashboard.shell.scope import open_study_page, stop_untrained
from dashboard.study_views.views import views_of
from dashboard.widgets.layout import tabs
from dashboard.wording import bullets
from warehouse.read.results.runs import Run, runs_of
from warehouse.read.results.status import champion_of
from warehouse.wording import split_name

RANKING, CALIBRATION, FAILURES = "Against the plain rule", "Calibration", "Where it fails"
DETAILS = "Details"


def describe(run: Run) -> str:
    if run.protocol == "paper":
        return f"Run {run.id}: paper protocol"
    if run.imported_from:
        return f"Run {run.id}: imported"
    if run.validated_on:
        return f"Run {run.id}: {run.trained_on} to {run.validated_on}"
    return f"Run {run.id}"


def show_actions(run: Run) -> None:
    offer_another_champion(run)
    offer_export(run)


def show_failures(run: Run, split: str) -> None:
    st.subheader("By sex, age and site", anchor=False)
    ranking.show_subgroups(run, split)
    if not run.imported_from:
        st.subheader("In another cohort", anchor=False)
        evidence.show_external(run)


def training_tabs(run: Run) -> dict[str, Callable[[], None]]:
    """The tabs about how a model was trained, which an imported model does not have."""
    own = views_of(run.scope.study).leaderboard_tabs
    return {
        **{title: partial(draw, run) for title, draw in own.items()},
        "Ablations": partial(ranking.show_ablations, run),
        **({"Paper": partial(evidence.show_paper, run)} if run.paper else {}),
    }


def redirect_old_link() -> None:
    """Send a link to a tab of an earlier release to where that tab is now.

    Call this before any widget is drawn, since Streamlit will not set a widget's URL parameter.
    """
    linked = st.query_params.get("tab")
    if linked and linked not in (RANKING, CALIBRATION, FAILURES, DETAILS):
        moved = {"Ranking": RANKING, "Subgroups": FAILURES, "External": FAILURES}.get(linked)
        address = {name: st.query_params.get_all(name) for name in st.query_params}
        address |= {"tab": [moved]} if moved else {"tab": [DETAILS], "detail": [linked]}
        st.switch_page("app_pages/leaderboard.py", query_params=address)


redirect_old_link()
scope = open_study_page(
    "Leaderboard",
    "How good are the models, and do they beat a plain clinical rule?",
    whole_cohort=True,
)
champion = champion_of(scope)
champion_id = champion.run_id if champion else None
runs = {describe(run): run for run in sorted(runs_of(scope), key=lambda r: r.id != champion_id)}
if not runs:
    stop_untrained(scope)

verdict, pickers = st.columns([3, 4], vertical_alignment="center")
with pickers.container(horizontal=True, horizontal_alignment="right", vertical_alignment="bottom"):
    run = runs[st.selectbox("Run", list(runs), key="run", bind="query-params", width=180)]
    if not run.splits():
        verdict.info(
            f"**{run.titles()[run.lead]} has not been tested here.**\n{bullets(run.notes)}"
        )
        st.stop()
    split = st.selectbox(
        "Evaluation",
        run.splits(),
        format_func=split_name,
        key="split",
        bind="query-params",
        width=180,
    )
    offer_report(run, is_champion=run.id == champion_id)
with verdict:
    ranking.show_verdict(run, split, is_champion=run.id == champion_id)
evidence.warn_of_external_result(run)

errors = "Threshold" if len(scope.records.classes) == 2 else "Confusion"
details: dict[str, Callable[[], None]] = {
    "Curves": partial(curves.show_curves, run, split),
    errors: partial(curves.show_threshold, run, split),
    "Confidence": partial(confidence.show_confidence, run, split),
    **({} if run.imported_from else training_tabs(run)),
    "Runs": partial(history.show_history, list(runs.values()), champion_id),
}
contents: dict[str, Callable[[], None]] = {
    RANKING: partial(ranking.show_ranking, run, split, partial(show_actions, run)),
    CALIBRATION: partial(curves.show_calibration, run, split),
    FAILURES: partial(show_failures, run, split),
    DETAILS: partial(tabs, details, key="detail"),
}
if scope.records.is_forecast:  # Whether a risk is right matters more than how it ranks patients.
    contents = {CALIBRATION: contents[CALIBRATION]} | contents
tabs(contents)
