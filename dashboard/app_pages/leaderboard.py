"""How good the models are, and whether any beats the plain clinical baseline."""

from functools import partial

import streamlit as st

from dashboard.leaderboard import confidence, curves, evidence, history, ranking
from dashboard.reports.buttons import rounded_report_buttons
from dashboard.reports.model_card import model_card
from dashboard.shell.scope import open_study_page, stop_untrained
from dashboard.shell.views import views_of
from dashboard.widgets.layout import tabs
from warehouse.read.results.runs import Run, runs_of
from warehouse.read.results.status import champion_of
from warehouse.wording import split_name


def describe(run: Run) -> str:
    if run.protocol == "paper":
        return f"Run {run.id}: paper protocol"
    if run.validated_on:
        return f"Run {run.id}: {run.trained_on} to {run.validated_on}"
    return f"Run {run.id}"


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
    split = st.selectbox(
        "Evaluation",
        run.splits(),
        format_func=split_name,
        key="split",
        bind="query-params",
        width=180,
    )
    if run.id == champion_id:
        rounded_report_buttons("Model card", "model_card", scope, partial(model_card, run))
with verdict:
    ranking.show_verdict(run, split, is_champion=run.id == champion_id)
evidence.warn_of_external_result(run)

own_tabs = views_of(scope.study).leaderboard_tabs
tabs(
    {
        "Ranking": lambda: ranking.show_ranking(run, split),
        "Curves": lambda: curves.show_curves(run, split),
        ("Threshold" if len(scope.records.classes) == 2 else "Confusion"): lambda: (
            curves.show_threshold(run, split)
        ),
        "Confidence": lambda: confidence.show_confidence(run, split),
        **{title: partial(draw, run) for title, draw in own_tabs.items()},
        "Ablations": lambda: ranking.show_ablations(run),
        "Subgroups": lambda: ranking.show_subgroups(run, split),
        "External": lambda: evidence.show_external(run),
        "Paper": lambda: evidence.show_paper(run),
        "Runs": lambda: history.show_history(list(runs.values()), champion_id),
    }
)
