"""The ROC, precision-recall, calibration and decision curves of a run's held-out predictions.

Each curve is made from `counts_by_threshold`, and has `series`, `x` and `y`.
"""

import polars as pl

from warehouse.read.results.runs import Run

THRESHOLD_STEPS = 500
CALIBRATION_BINS = 10
EVERYONE = "Act on everyone"
TRUE, FALSE, TOTAL, POSITIVES = map(pl.col, ("true", "false", "total", "all_positives"))


def counts_by_threshold(run: Run, split: str, models: list[str], positive: str) -> pl.DataFrame:
    """Count each model's records at and above each threshold, from the highest threshold down."""
    return run.ask(
        """WITH scores AS (
               SELECT model, label = $positive AS is_positive, probabilities[$position] AS score
               FROM store.predictions WHERE run_id = $run AND split = $split AND model IN $models
           )
           SELECT model, floor(score * $steps) / $steps AS threshold, count(*) AS records,
                  count(*) FILTER (is_positive) AS positives, sum(score) AS expected
           FROM scores GROUP BY ALL ORDER BY model, threshold DESC""",
        split=split,
        models=models,
        positive=positive,
        position=run.classes.index(positive) + 1,
        steps=THRESHOLD_STEPS,
    ).with_columns(
        series=pl.col("model").replace(run.titles()),
        true=pl.col("positives").cum_sum().over("model"),
        false=(pl.col("records") - pl.col("positives")).cum_sum().over("model"),
        total=pl.sum("records").over("model"),
        all_positives=pl.sum("positives").over("model"),
    )


def prevalence(counts: pl.DataFrame) -> float:
    return counts["all_positives"][0] / counts["total"][0]


def roc_points(counts: pl.DataFrame) -> pl.DataFrame:
    origins = counts.select(pl.col("series").unique(maintain_order=True), x=0.0, y=0.0)
    points = counts.select("series", x=FALSE / (TOTAL - POSITIVES), y=TRUE / POSITIVES)
    return pl.concat([origins, points])


def precision_points(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.select("series", x=TRUE / POSITIVES, y=TRUE / (TRUE + FALSE))


def calibration_points(counts: pl.DataFrame) -> pl.DataFrame:
    """The observed and predicted shares, in groups of about equal size."""
    before = (TRUE + FALSE - pl.col("records")) / TOTAL
    groups = counts.group_by("series", bin=(before * CALIBRATION_BINS).floor())
    size = pl.sum("records")
    points = groups.agg(records=size, x=pl.sum("expected") / size, y=pl.sum("positives") / size)
    return points.sort("series", "x")


def net_benefit(counts: pl.DataFrame) -> pl.DataFrame:
    """Net benefit at each threshold (Vickers and Elkin, Medical Decision Making 2006;26:565)."""
    thresholds = pl.DataFrame({"x": [step / 100 for step in range(1, 96)]})
    odds, share = pl.col("x") / (1 - pl.col("x")), prevalence(counts)
    acted_on = pl.col("threshold") >= pl.col("x")
    true, false = (count.filter(acted_on).max().fill_null(0) for count in (TRUE, FALSE))
    models = (
        counts.join(thresholds, how="cross").group_by("series", "x").agg(true, false, TOTAL.first())
    )
    return pl.concat(
        [
            models.select("series", "x", y=(TRUE - FALSE * odds) / TOTAL),
            thresholds.select(series=pl.lit(EVERYONE), x="x", y=share - (1 - share) * odds),
        ]
    ).sort("series", "x")


def confusion(run: Run, split: str, model: str, threshold: float | None) -> pl.DataFrame:
    """The confusion matrix, as a `count` for each `label` and `predicted` class.

    A record is positive at or above the threshold. If that is None, the model's own class is used.
    """
    return run.ask(
        """SELECT label, count(*) AS count, CASE WHEN $threshold::DOUBLE IS NULL THEN predicted
                      WHEN probability >= $threshold THEN $classes[2] ELSE $classes[1] END AS call
           FROM store.predictions WHERE run_id = $run AND split = $split AND model = $model
           GROUP BY ALL""",
        split=split,
        model=model,
        threshold=threshold,
    ).rename({"call": "predicted"})
