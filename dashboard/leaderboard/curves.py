"""What a model's probabilities are worth at every threshold."""

import polars as pl
import streamlit as st

from dashboard.charts.performance import confusion_matrix, curves
from dashboard.widgets.wording import counted, percent
from warehouse.read.results.curves import (
    EVERYONE,
    calibration_points,
    confusion,
    counts_by_threshold,
    net_benefit,
    precision_points,
    prevalence,
    roc_points,
)
from warehouse.read.results.runs import Run


def is_pruned(run: Run) -> bool:
    if run.pruned:
        st.info("This run's predictions have been pruned. Its metrics remain.")
    return run.pruned


def show_curves(run: Run, split: str) -> None:
    if is_pruned(run):
        return
    titles, classes = run.titles(), run.classes
    present = set(run.leaderboard().filter(split=split)["model"])
    default = [run.lead, *(baseline.model for baseline in run.baselines(split)[:1])]
    with st.container(horizontal=True):
        options = [name for name in titles if name in present]
        models = st.multiselect(
            "Models", options, default, titles.__getitem__, key="models", bind="query-params"
        )
        positive = (
            classes[1]
            if len(classes) == 2
            else st.selectbox(
                "Class, against the rest", classes, key="class", bind="query-params", width=200
            )
        )
    counts = counts_by_threshold(run, split, models or default, positive)
    series = [titles[name] for name in models or default]

    charts = {
        "**ROC.** Nearer the top left is better; the diagonal is chance.": curves(
            roc_points(counts), ("False positive rate", "Sensitivity"), series, diagonal=True
        ),
        f"**Precision-recall.** Of those called {positive}, how many are.": curves(
            precision_points(counts), ("Sensitivity", "Precision"), series
        ),
        "**Calibration.** On the diagonal, the percentages mean what they say.": curves(
            calibration_points(counts), ("Predicted", "Observed"), series, diagonal=True, dots=True
        ),
        "**Decision curve.** A model helps where it is above both zero and acting on "
        "everyone.": curves(
            net_benefit(counts),
            ("Probability at which you would act", "Net benefit per record"),
            [*series, EVERYONE],
            y_domain=(0, prevalence(counts) * 1.1),
            y_format=".2f",
        ),
    }
    for column, (caption, chart) in zip(
        [*st.columns(2), *st.columns(2)], charts.items(), strict=True
    ):
        column.caption(caption)
        column.altair_chart(chart, width="stretch")
    st.caption(
        f"{counted(counts['total'][0], f'held-out {run.scope.records.record}')}, pooled over the "
        "first repeat's folds."
    )


def show_threshold(run: Run, split: str) -> None:
    if is_pruned(run):
        return
    classes, titles = run.classes, run.titles()
    present = set(run.leaderboard().filter(split=split)["model"])
    controls, matrix = st.columns(2, gap="large")
    model = controls.selectbox(
        "Model",
        [n for n in titles if n in present],
        format_func=titles.__getitem__,
        key="model",
        bind="query-params",
    )
    threshold = None
    if len(classes) == 2:
        label = f"Call {classes[1]} from this probability"
        threshold = (
            controls.slider(label, 1, 99, 50, format="%d%%", key="threshold", bind="query-params")
            / 100
        )
    cells = confusion(run, split, model, threshold)
    matrix.altair_chart(confusion_matrix(cells, classes), width="stretch")
    for name in reversed(classes):
        right = cells.filter(label=name, predicted=name)["count"].sum()
        actual, called = (
            int(cells.filter(pl.col(by) == name)["count"].sum()) for by in ("label", "predicted")
        )
        controls.markdown(
            f"**{name}**: finds {percent(float(right) / actual if actual else None)} of "
            f"{actual:,}; "
            f"right in {percent(float(right) / called if called else None)} of "
            f"{counted(called, 'call')}."
        )
