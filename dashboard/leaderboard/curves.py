"""The Leaderboard's Calibration, Curves and Threshold tabs."""

from typing import Any

import polars as pl
import streamlit as st

from dashboard.charts.performance import confusion_matrix, curves
from dashboard.widgets.layout import table
from dashboard.wording import counted, percent, sentence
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

DECISION_CURVE = (
    "**Decision curve.** A model is useful where its line is above both zero and the line for "
    "acting on everyone."
)


def warn_if_pruned(run: Run) -> bool:
    if run.pruned:
        st.info(
            "This run's predictions were pruned to save space, so only its scores can be shown."
        )
    return run.pruned


def show_calibration(run: Run, split: str) -> None:
    if warn_if_pruned(run):
        return
    counts, series, positive = _choose_models(run, split)
    points = calibration_points(counts)
    points = points.sort(pl.col("series").replace_strict(series, range(len(series))), "x")
    means = pl.col("x", "y").dot("records") / pl.sum("records")
    predicted, observed = points.filter(series=series[0]).select(means).row(0)
    st.markdown(
        f"On average, {series[0]} gives a probability of **{predicted:.1%}** for “{positive}”. "
        f"The share that is recorded as “{positive}” is **{observed:.1%}**."
    )
    chart, numbers = st.columns(2, gap="large")
    titles = (f"Predicted probability of {positive}", f"Share recorded as {positive}")
    top = 1.0
    if run.scope.records.is_forecast:  # Most risks are low, and would crowd into a corner.
        top = min(1.0, 1.1 * points.select(pl.max_horizontal("x", "y").max()).item())
        numbers.altair_chart(_decision_curve(counts, series, up_to=top), width="stretch")
        numbers.caption(DECISION_CURVE)
        numbers = st.expander("The calibration chart's figures")
    drawn = curves(points, titles, series, diagonal=True, dots=True, y_domain=(0, top))
    chart.altair_chart(drawn, width="stretch")
    with numbers:
        rows = points.select(
            pl.col("series").alias("Model"),
            (100 * pl.col("x")).round(1).alias("Predicted (%)"),
            (100 * pl.col("y")).round(1).alias("Observed (%)"),
            pl.col("records").alias(f"{sentence(run.scope.records.record)}s"),
        )
        table(rows, "calibration", run.scope, height=290)
    st.caption(
        "A model is calibrated if its dots lie on the diagonal: of the cases to which it gives "
        f"30%, about 30% are {positive}. A dot above the diagonal means that the model "
        f"underestimates. {_sample_in_words(run, counts)}"
    )


def show_curves(run: Run, split: str) -> None:
    if warn_if_pruned(run):
        return
    counts, series, positive = _choose_models(run, split)
    charts = {
        "**ROC.** A curve nearer the top left is better. The diagonal is chance.": curves(
            roc_points(counts), ("False positive rate", "Sensitivity"), series, diagonal=True
        ),
        f"**Precision-recall.** Precision is the share of “{positive}” predictions that are "
        "right.": curves(precision_points(counts), ("Sensitivity", "Precision"), series),
        DECISION_CURVE: _decision_curve(counts, series),
    }
    columns = [*st.columns(2), *st.columns(2)]
    for column, (caption, chart) in zip(columns, charts.items(), strict=False):
        column.caption(caption)
        column.altair_chart(chart, width="stretch")
    st.caption(_sample_in_words(run, counts))


def _decision_curve(counts: pl.DataFrame, series: list[str], up_to: float = 1.0) -> Any:
    return curves(
        net_benefit(counts).filter(pl.col("x") <= up_to),
        ("Probability at which you would act", "Net benefit per record"),
        [*series, EVERYONE],
        y_domain=(0, prevalence(counts) * 1.1),
        y_format=".2f",
    )


def _choose_models(run: Run, split: str) -> tuple[pl.DataFrame, list[str], str]:
    """The chosen models' counts at each threshold, their titles, and the class that is counted."""
    titles, classes = run.titles(), run.classes
    default = [run.lead, *(baseline.model for baseline in run.baselines(split)[:1])]
    with st.container(horizontal=True):
        options = _models_in(run, split)
        models = st.multiselect(
            "Models", options, default, titles.__getitem__, key="models", bind="query-params"
        )
        positive = classes[1]
        if len(classes) > 2:
            positive = st.selectbox(
                "Class, against the rest", classes, key="class", bind="query-params", width=200
            )
    models = models or default
    counts = counts_by_threshold(run, split, models, positive)
    return counts, [titles[name] for name in models], positive


def _models_in(run: Run, split: str) -> list[str]:
    present = set(run.leaderboard().filter(split=split)["model"])
    return [name for name in run.titles() if name in present]


def _sample_in_words(run: Run, counts: pl.DataFrame) -> str:
    records = counted(counts["total"][0], run.scope.records.record)
    return f"This is based on {records}, each predicted by a model that was not trained on it."


def show_threshold(run: Run, split: str) -> None:
    if warn_if_pruned(run):
        return
    classes, titles = run.classes, run.titles()
    controls, matrix = st.columns(2, gap="large")
    model = controls.selectbox(
        "Model",
        _models_in(run, split),
        format_func=titles.__getitem__,
        key="model",
        bind="query-params",
    )
    threshold = None
    if len(classes) == 2:
        label = f"Predict {classes[1]} at this probability or above"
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
            f"**{sentence(name)}**: the model finds "
            f"{percent(float(right) / actual if actual else None)} of the {actual:,} recorded "
            f"cases, and is right in {percent(float(right) / called if called else None)} of its "
            f"{counted(called, 'prediction')}."
        )
