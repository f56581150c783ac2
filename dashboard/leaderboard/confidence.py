"""Whether conformal sets keep their promise, and how often they give a single answer."""

import polars as pl
import streamlit as st

from dashboard.charts.palette import class_scale
from dashboard.charts.performance import curves
from dashboard.leaderboard.curves import is_pruned
from dashboard.runs import Run
from dashboard.shell.data import query
from dashboard.widgets.filters import confidence_slider
from dashboard.widgets.layout import table
from dashboard.widgets.prediction import too_few_to_exclude

Z_95 = 1.96
MOST_ERROR_PERCENT = 50

HELD_OUT = """
    SELECT patient_id, label, p_values, p_values[list_position($classes, label)] AS own_p_value
    FROM store.predictions
    WHERE run_id = $run AND split = $split AND model = $model AND p_values IS NOT NULL
"""


def show_confidence(run: Run, split: str) -> None:
    if is_pruned(run):
        return
    classes = run.row["classes"]
    params = {"run": run.id, "split": split, "model": run.lead, "classes": classes}
    # A class leaves the set once the allowed error reaches its p-value, so counting p-values by
    # whole percent gives every confidence at once.
    steps = query(
        f"""SELECT label, count(*) AS records, ceil(round(own_p_value * 100, 7)) AS own,
                   ceil(round(list_sort(p_values)[-1] * 100, 7)) AS best,
                   ceil(round(list_sort(p_values)[-2] * 100, 7)) AS second
            FROM ({HELD_OUT}) GROUP BY ALL""",
        **params,
    )
    if steps.is_empty():
        st.info("This evaluation has no stored conformal p-values.")
        return
    allowed = pl.DataFrame({"allowed": range(1, MOST_ERROR_PERCENT + 1)})
    grid = steps.join(allowed, how="cross").with_columns(x=pl.col("allowed") / 100)

    def share(condition: pl.Expr) -> pl.Expr:
        return pl.col("records").filter(condition).sum() / pl.sum("records")

    own, best, second = (pl.col(name) > pl.col("allowed") for name in ("own", "best", "second"))
    validity = grid.group_by("x", series="label").agg(y=share(~own)).sort("series", "x")
    sizes = {"One class": best & ~second, "More than one": second, "Neither": ~best}
    efficiency = grid.group_by("x").agg(**{name: share(size) for name, size in sizes.items()})
    efficiency = efficiency.sort("x").unpivot(index="x", variable_name="series", value_name="y")

    left, right = st.columns(2)
    allowed_error = "Allowed error (100% minus confidence)"
    left.caption("**Validity.** Each class's error should stay on or under the diagonal.")
    left.altair_chart(
        curves(
            validity,
            (allowed_error, "Observed error"),
            classes,
            diagonal=True,
            y_domain=(0, 0.6),
            scale=class_scale(classes),
        ),
        width="stretch",
    )
    right.caption("**Efficiency.** The more sets with one class, the more useful the model.")
    right.altair_chart(
        curves(efficiency, (allowed_error, "Share of sets"), list(sizes)), width="stretch"
    )

    with st.container(width=320):
        confidence = confidence_slider()
    errors = class_errors(run, split, confidence)
    table(error_table(errors), "conformal_error", run.scope)
    st.caption(
        "Intervals treat each patient, not each record, as independent. "
        f"{too_few_to_exclude(errors, confidence)}"
    )


def class_errors(run: Run, split: str, confidence: float) -> pl.DataFrame:
    """Each class's error, with the standard error of a ratio of sums over patients."""
    return query(
        f"""WITH by_patient AS (
                SELECT label, count(*) AS n,
                       count(*) FILTER (NOT in_conformal_set(own_p_value, $confidence)) AS missed,
                       count(*) FILTER (conformal_set(p_values, $classes, $confidence) = label)
                           AS single
                FROM ({HELD_OUT}) GROUP BY label, patient_id
            )
            SELECT label, count(*) AS patients, sum(n) AS records, sum(missed) / records AS error,
                   sum(single) / records AS correct_single,
                   sqrt(greatest(0, sum(missed * missed) - 2 * error * sum(missed * n)
                                    + error * error * sum(n * n))) / records AS standard_error
            FROM by_patient GROUP BY label ORDER BY label""",
        run=run.id,
        split=split,
        model=run.lead,
        classes=run.row["classes"],
        confidence=confidence,
    )


def error_table(errors: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "Recorded class": row["label"],
            "Patients": row["patients"],
            "Records": row["records"],
            "Error (95% interval)": f"{row['error']:.1%} "
            f"({max(0, row['error'] - Z_95 * row['standard_error']):.1%} to "
            f"{min(1, row['error'] + Z_95 * row['standard_error']):.1%})",
            "Correct single class": f"{row['correct_single']:.1%}",
        }
        for row in errors.to_dicts()
    )
