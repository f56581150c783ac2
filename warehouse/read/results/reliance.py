"""What a run's lead model relies on, and what it loses when those inputs are wrong."""

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.results.runs import Run

SAMPLED_RECORDS = 400


def with_labels(run: Run, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds the `label` of each row's `feature`."""
    labels = [run.scope.records.feature(name).label for name in rows["feature"]]
    return rows.with_columns(label=pl.Series(labels, dtype=pl.String))


def importance(run: Run) -> pl.DataFrame:
    """Each feature's mean absolute SHAP value and its share of them all, the largest first."""
    stored = run.ask(
        """SELECT feature, importance, importance / nullif(sum(importance) OVER (), 0) AS weight,
                  missing_share, assumed
           FROM store.importance JOIN store.training_ranges USING (run_id, feature)
           WHERE run_id = $run AND fold = 0 ORDER BY importance DESC"""
    )
    return with_labels(run, stored)


def sampled_values(run: Run, predicted: str | None = None) -> pl.DataFrame:
    """A row for each feature of some of the champion's predictions, the same ones every time."""
    sampled = ask(
        run.scope,
        """SELECT inputs AS value, shap, scale FROM store.predictions WHERE prediction_id IN (
               SELECT prediction_id FROM store.current_predictions
               WHERE study = $study AND predicted = coalesce($predicted, predicted)
               ORDER BY hash(prediction_id) LIMIT $limit
           ) ORDER BY prediction_id""",
        predicted=predicted,
        limit=SAMPLED_RECORDS,
    )
    values = sampled.with_columns(feature=run.features).explode("feature", "value", "shap")
    features = {name: run.scope.records.feature(name) for name in run.features}
    shown = [features[name].show(value) for name, value in values.select("feature", "value").rows()]
    return with_labels(run, values).with_columns(shown=pl.Series(shown, dtype=pl.String))


def predicted_classes(run: Run) -> list[str]:
    """The classes that the champion predicts for at least one record, the commonest first."""
    return ask(
        run.scope,
        """SELECT predicted FROM store.current_predictions WHERE study = $study
           GROUP BY predicted ORDER BY count(*) DESC, predicted""",
    )["predicted"].to_list()


def under_noise(run: Run, *curves: str) -> pl.DataFrame:
    return run.ask(
        """FROM robustness WHERE run_id = $run AND curve IN $curves
           ORDER BY list_position($curves, curve), noise_sd, len(features), features""",
        curves=curves,
    )


def single_inputs(run: Run) -> pl.DataFrame:
    """The effect of noise on each input alone, the input that changes most predictions first."""
    alone = under_noise(run, "alone").sort(
        "changed_share", "difference", descending=[True, False], maintain_order=True
    )
    return with_labels(run, alone.with_columns(feature=pl.col("features").list.first()))


def noise_comparisons(run: Run) -> list[pl.DataFrame]:
    stored = run.ask("FROM store.robustness_comparisons WHERE run_id = $run ORDER BY rowid")
    return stored.partition_by("comparison")
