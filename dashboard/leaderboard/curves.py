"""What a model's probabilities are worth at every threshold."""

import polars as pl
import streamlit as st

from dashboard.charts.performance import confusion_matrix, curves
from dashboard.runs import Run
from dashboard.shell.data import query
from dashboard.widgets.wording import counted, percent

THRESHOLD_STEPS = 500
CALIBRATION_BINS = 10


def is_pruned(run: Run) -> bool:
    if run.row["pruned"]:
        st.info("This run's predictions have been pruned. Its metrics remain.")
    return run.row["pruned"]


def counts_by_threshold(run: Run, split: str, models: list[str], positive: str) -> pl.DataFrame:
    """For each model, from the highest threshold down: the records in the step and at or above."""
    return query(
        """WITH scores AS (
               SELECT model, label = $positive AS is_positive, probabilities[$position] AS score
               FROM store.predictions WHERE run_id = $run AND split = $split AND model IN $models
           )
           SELECT model, floor(score * $steps) / $steps AS threshold, count(*) AS records,
                  count(*) FILTER (is_positive) AS positives, sum(score) AS expected
           FROM scores GROUP BY ALL ORDER BY model, threshold DESC""",
        run=run.id,
        split=split,
        models=models,
        positive=positive,
        position=run.row["classes"].index(positive) + 1,
        steps=THRESHOLD_STEPS,
    ).with_columns(
        series=pl.col("model").replace(run.titles()),
        true=pl.col("positives").cum_sum().over("model"),
        false=(pl.col("records") - pl.col("positives")).cum_sum().over("model"),
        total=pl.sum("records").over("model"),
        all_positives=pl.sum("positives").over("model"),
    )


def calibration_points(counts: pl.DataFrame) -> pl.DataFrame:
    """Observed against predicted, in groups of about equal size."""
    before = (pl.col("true") + pl.col("false") - pl.col("records")) / pl.col("total")
    groups = counts.group_by("series", bin=(before * CALIBRATION_BINS).floor())
    size = pl.sum("records")
    return groups.agg(records=size, x=pl.sum("expected") / size, y=pl.sum("positives") / size).sort(
        "series", "x"
    )


def show_curves(run: Run, split: str) -> None:
    if is_pruned(run):
        return
    titles, classes = run.titles(), run.row["classes"]
    present = set(run.leaderboard().filter(split=split)["model"])
    default = [name for name in (run.lead, *run.baselines()[:1]) if name in present]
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
    true, false, total, positives = map(pl.col, ("true", "false", "total", "all_positives"))
    origin = pl.DataFrame({"series": series, "x": 0.0, "y": 0.0})
    roc = pl.concat(
        [origin, counts.select("series", x=false / (total - positives), y=true / positives)]
    )
    precision = counts.select("series", x=true / positives, y=true / (true + false))
    prevalence = counts["all_positives"][0] / counts["total"][0]
    benefit = _net_benefit(counts, prevalence)

    charts = {
        "**ROC.** Nearer the top left is better; the diagonal is chance.": curves(
            roc, ("False positive rate", "Sensitivity"), series, diagonal=True
        ),
        f"**Precision-recall.** Of those called {positive}, how many are.": curves(
            precision, ("Sensitivity", "Precision"), series
        ),
        "**Calibration.** On the diagonal, the percentages mean what they say.": curves(
            calibration_points(counts), ("Predicted", "Observed"), series, diagonal=True, dots=True
        ),
        "**Decision curve.** A model helps where it is above both zero and acting on "
        "everyone.": curves(
            benefit,
            ("Probability at which you would act", "Net benefit per record"),
            [*series, "Act on everyone"],
            y_domain=(0, prevalence * 1.1),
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


def _net_benefit(counts: pl.DataFrame, prevalence: float) -> pl.DataFrame:
    """Vickers and Elkin, Medical Decision Making 2006;26:565."""
    thresholds = pl.DataFrame({"x": [step / 100 for step in range(1, 96)]})
    odds = pl.col("x") / (1 - pl.col("x"))
    acted_on = pl.col("threshold") >= pl.col("x")
    true, false = (pl.col(name).filter(acted_on).max().fill_null(0) for name in ("true", "false"))
    models = (
        counts.join(thresholds, how="cross")
        .group_by("series", "x")
        .agg(true, false, pl.first("total"))
    )
    return pl.concat(
        [
            models.select(
                "series", "x", y=(pl.col("true") - pl.col("false") * odds) / pl.col("total")
            ),
            thresholds.select(
                series=pl.lit("Act on everyone"), x="x", y=prevalence - (1 - prevalence) * odds
            ),
        ]
    ).sort("series", "x")


def show_threshold(run: Run, split: str) -> None:
    if is_pruned(run):
        return
    classes, titles = run.row["classes"], run.titles()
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
    cells = query(
        """SELECT label, count(*) AS count, CASE WHEN $threshold::DOUBLE IS NULL THEN predicted
                      WHEN probability >= $threshold THEN $classes[2] ELSE $classes[1] END AS call
           FROM store.predictions WHERE run_id = $run AND split = $split AND model = $model
           GROUP BY ALL""",
        run=run.id,
        split=split,
        model=model,
        classes=classes,
        threshold=threshold,
    ).rename({"call": "predicted"})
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
